import pytest

from ingest.trace import Tokens
from insights.detectors.heavy_output import DETECTOR
from tests.builder import RunBuilder, detect


def text(tokens):
    return "row\n" * tokens


def carry(builder, calls=30):
    for n in range(calls):
        builder.read(f"src/part{n}.kt")
    return builder


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("exec_command", {"cmd": "kubectl logs api-7"}, "Output of `kubectl logs`"),
        ("read_file", {"path": "Cargo.lock"}, "Reading `Cargo.lock`"),
        ("shell", {"command": "echo hits; rg -n id vendor"}, "searches with `rg`"),
        ("mcp__crm__list_accounts", {}, "Output of `mcp__crm__list_accounts`"),
    ],
)
def test_names_what_filled_the_context(tool, arguments, named):
    [(wording, [finding])] = detect(DETECTOR, carry(RunBuilder().tool(tool, arguments, text(20_000))))
    assert named in wording.title
    assert (finding.claim.carry, finding.facts.calls) == (((0, 17_500),), 30)


def test_one_command_is_one_insight_whatever_its_arguments():
    builders = [carry(RunBuilder().bash(f"kubectl logs api-{n}", text(20_000))) for n in range(2)]
    [(wording, _)] = detect(DETECTOR, *builders)
    assert "2 such results in 2 runs" in wording.body


@pytest.mark.parametrize(
    ("tool", "arguments", "tokens", "calls"),
    [
        ("shell", {"command": "mvn verify"}, 90_000, 5),
        ("shell", {"command": "mvn verify"}, 5_000, 200),
        ("shell", {"command": "mvn verify"}, 9_000, 12),
        ("shell", {"command": "git diff main"}, 10_000, 60),
        ("read_file", {"path": "Parser.java"}, 10_000, 60),
        ("Task", {"prompt": "Survey the code"}, 20_000, 30),
    ],
)
def test_stays_silent_for_what_is_brief_small_or_needed(tool, arguments, tokens, calls):
    assert detect(DETECTOR, carry(RunBuilder().tool(tool, arguments, text(tokens)), calls)) == []


def test_a_compaction_ends_the_carry():
    assert detect(DETECTOR, carry(carry(RunBuilder().bash("mvn verify", text(40_000)), 4).compact())) == []


def test_a_result_that_the_model_was_not_sent_is_not_carried():
    builder = RunBuilder().bash("mvn verify", text(40_000))
    builder.reply("It passed.", tokens=Tokens(cache_read=10_000, cache_write_5m=900))
    assert detect(DETECTOR, carry(builder)) == []


def test_a_call_beside_the_conversation_neither_carries_a_result_nor_measures_it():
    builder = RunBuilder().bash("mvn verify", text(40_000))
    builder.reply("A title", tokens=Tokens(input=10_900)).run.calls[-1].aside = True
    builder.cached = 50_000
    [(_, [finding])] = detect(DETECTOR, carry(builder))
    assert (finding.facts.tokens, finding.facts.calls) == (39_962, 30)  # the growth, less the call itself


def test_an_edit_that_echoes_its_file_is_not_the_callers_choice():
    builder = RunBuilder().tool("Write", {"file_path": "seed.sh", "content": "…"}, text(40_000))
    assert detect(DETECTOR, carry(builder)) == []
