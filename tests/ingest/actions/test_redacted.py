import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.actions import Action
from ingest.formats import describe
from ingest.trace import Kind, Step


def act_of(tool, cwd="/home/dev/shop", **arguments):
    return describe(Step("1", Kind.TOOL, tool=tool, arguments=arguments), cwd)


@pytest.mark.parametrize(
    "act",
    [
        act_of("Read", file_path="/home/dev/shop/REDACTED.go"),
        act_of("Read", file_path="[REDACTED]/main.go"),
        act_of("Bash", command="cat <REDACTED>"),
        act_of("Bash", command="cd __REDACTED__ && head -5 notes.txt"),
    ],
)
def test_a_read_of_an_unknown_file_names_none_and_equals_no_other(act):
    assert (act.action, act.paths, act.lines, act.signature, act.base) == (Action.READ, (), None, None, None)


def test_an_unknown_argument_leaves_the_command_s_shape():
    act = act_of("Bash", command='git commit -m "Thanks to [REDACTED_EMAIL]"')
    assert (act.shape, act.changes, act.signature) == ("git commit", True, None)
    assert act.target == 'git commit -m "Thanks to …"'


def test_an_edit_with_unknown_text_is_still_of_its_file():
    act = act_of("Edit", file_path="keys.py", old_string="REDACTED", new_string="None")
    assert (act.paths, act.changes, act.signature) == (("keys.py",), True, None)


@pytest.mark.parametrize("command", ["REDACTED --all", "make REDACTED", "python tools/REDACTED.py"])
def test_a_command_of_unknown_name_is_unknown(command):
    act = act_of("Bash", command=command)
    assert (act.action, act.shape, act.parts) == (Action.UNKNOWN, "unknown", ())


def test_a_tool_of_unknown_name_is_unknown():
    assert act_of("mcp__REDACTED__sync", page=1).shape == "unknown"


def test_a_mark_that_does_not_bear_on_the_call_changes_nothing():
    assert act_of("Bash", command="ls", description="List REDACTED") == act_of("Bash", command="ls")
    inside = act_of("Read", cwd="/home/REDACTED/shop", file_path="/home/REDACTED/shop/a.go")
    assert inside == act_of("Read", file_path="a.go")


def test_wheelspin_s_own_marks_stay_comparable():
    one, other = (act_of("Bash", command=f"login [redacted-{mark}]") for mark in ("0a1b2c3d", "4e5f6a7b"))
    assert None not in (one.signature, other.signature)
    assert one.signature != other.signature


@given(
    st.lists(st.sampled_from(["REDACTED", "<REDACTED>", "cat ", "cd ", "git ", " && ", "/", ">", "'", "a"]))
)
def test_no_name_holds_a_mark(pieces):
    act = act_of("Bash", command="".join(pieces))
    assert "REDACTED" not in " ".join([act.target, act.shape, *act.parts, *act.paths])
