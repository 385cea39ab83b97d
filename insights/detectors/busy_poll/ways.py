"""Name the way in which an agent waits, and what for. All polls of one way want one rule."""

from ingest.actions import Action
from ingest.lazy import lazy
from ingest.trace import Step
from insights.timeline.task_output import is_claude_codes
from insights.timeline.timeline import Timeline

# The ways that read a file. Its name differs with every task.
TASK_OUTPUT, COMMAND_OUTPUT = OUTPUTS = ("a background task's output file", "a background command's log")
# Codex's poll of a running command. In code mode it takes turns with a `wait` for the script that made it.
TERMINAL = "write_stdin"
# A poll is the same poll after a longer sleep.
_SLEEP = lazy(r"\bsleep [\d.]+s? ?(?:&&|;) ?")


def way_of(timeline: Timeline, index: int) -> str | None:
    """Name what is polled, whichever job it is asked about."""
    step, act = timeline.steps[index], timeline.acts[index]
    if act.signature is None:
        return None
    if file := timeline.output_looks.get(index):
        return TASK_OUTPUT if is_claude_codes(file) else COMMAND_OUTPUT
    if act.action is Action.POLL:
        return TERMINAL if _waits_for_a_script(step) else step.tool
    return act.target if act.action is Action.READ else act.shape


def job_of(timeline: Timeline, index: int) -> str | None:
    """Name what a poll asks. Reads of one output file ask the same, and searches of it do not."""
    act = timeline.acts[index]
    if act.action is Action.READ and index in timeline.output_looks:
        return timeline.output_looks[index]
    return _SLEEP.sub("", act.target) if act.command else act.signature


def _waits_for_a_script(step: Step) -> bool:
    return step.tool == "wait" and isinstance(step.arguments, dict) and "cell_id" in step.arguments
