import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.formats import describe
from ingest.trace import Kind, Step
from insights.web.transcript.diffs import diff_of

OLD, NEW = "keep\nred", "keep\ngreen"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-red\n+green\n*** End Patch"


def diff(tool, arguments):
    step = Step("key", Kind.TOOL, tool=tool, arguments=arguments)
    return diff_of(step, describe(step))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "a.py", "old_string": OLD, "new_string": NEW}),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": OLD, "new_string": NEW}]}),
        ("edit", {"path": "a.py", "edits": [{"oldText": OLD, "newText": NEW}]}),
        ("edit", {"filePath": "a.py", "oldString": OLD, "newString": NEW}),
        (
            "file_editor",
            {"command": "str_replace", "path": "a", "old_str": OLD, "new_str": NEW, "content": ""},
        ),
        (
            "str_replace_editor",
            {"command": f"str_replace_editor str_replace a --old_str '{OLD}' --new_str '{NEW}'"},
        ),
        ("replace_in_file", {"path": "a", "diff": f"<<<<<<< SEARCH\n{OLD}\n=======\n{NEW}\n>>>>>>> REPLACE"}),
        ("edit", {"command": f"edit '{OLD}' '{NEW}' False"}),
        ("apply_patch", PATCH),
        ("apply_patch", {"patchText": PATCH}),
        ("patch", {"patch": "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n keep\n-red\n+green"}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
        ("exec", f"const patch = {json.dumps(PATCH)};\nawait tools.apply_patch(patch);"),
    ],
)
def test_every_agents_edit_gives_the_same_diff(tool, arguments):
    changes = [line for line in diff(tool, arguments) if line.change != "place"]
    assert changes == [("same", "keep"), ("removed", "red"), ("added", "green")]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "a.py", "content": "one\ntwo\n"}),
        ("create", {"path": "a.py", "file_text": "one\ntwo"}),
        ("edit", {"command": "edit 1:1\none\ntwo\nend_of_edit"}),
    ],
)
def test_new_text_is_all_added(tool, arguments):
    assert diff(tool, arguments) == [("added", "one"), ("added", "two")]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "sed -i s/a/b/ a.py"}),
        ("Edit", None),
        ("Edit", {"file_path": "a.py", "edits": [3, None]}),
        ("str_replace_editor", {"command": "str_replace_editor create a --file_text 'never closed"}),
        ("Read", {"file_path": "a.py", "content": "text"}),
    ],
)
def test_a_call_that_does_not_say_what_it_wrote_has_no_diff(tool, arguments):
    assert diff(tool, arguments) == []


@given(*[st.lists(st.sampled_from(["a", "b", "+c", "-d"]))] * 2)
def test_a_diff_holds_both_texts(old, new):
    lines = diff("Edit", {"file_path": "a", "old_string": "\n".join(old), "new_string": "\n".join(new)})
    assert [text for change, text in lines if change != "added"] == old
    assert [text for change, text in lines if change != "removed"] == new
