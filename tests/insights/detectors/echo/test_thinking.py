import pytest

from insights.detectors import echo
from tests.builder import RunBuilder, detect
from tests.insights.detectors.echo.test_restating import EXPLANATION, FREELY


def thinks(thoughts, tool="think", between=lambda run: run):
    run = RunBuilder().prompt("Mend the import.")
    for number, thought in enumerate(thoughts):
        between(run.tool(tool, {"thought": thought, "thoughtNumber": number}, f"Noted {number}."))
    return run


@pytest.mark.parametrize("tool", ["think", "mcp__reasoner__sequentialthinking"])
def test_one_thought_restated_over_calls_to_a_thinking_tool_is_charged_those_calls(tool):
    ((wording, (finding,)),) = detect(echo.DETECTOR, thinks(FREELY, tool))
    assert len(finding.claim.steps) >= 6
    assert 1 not in finding.claim.steps
    assert finding.claim.output == ()
    assert f"`{tool}`" in wording.suggestion


def test_thoughts_that_move_on_or_lie_between_work_and_texts_for_another_tool_are_silent():
    working = thinks(FREELY, between=lambda run: run.edit(f"part{run.now}.py"))
    assert detect(echo.DETECTOR, thinks(EXPLANATION), working, thinks(FREELY, "add_note")) == []
