"""Tell a command that failed from one whose exit status is its answer about something else."""

import re

from ingest.actions import Act
from ingest.lazy import lazy
from ingest.trace import Step
from insights.timeline.failures import LINE_LENGTH, Fault, failure_of, reads_as_failure

# The shapes of commands that ask whether CI is green, files differ, a service runs or packages are current.
_ASKS = lazy(
    r"(?:^| )(?:checks|status|diff|cmp|outdated|audit|is-[a-z]+|check-ignore|merge-base|grep|pgrep|pidof)$"
    r"|^(?:test|\[\[?|which|type|lsof|gh run watch)$"
)
# Options that make any command answer so.
_ASKING = lazy(r" --?(?:exit-status|exit-code|detailed-exitcode|check)(?![\w-])")
_EXIT_LINE = lazy(r"\A(?:Error: )?Exit code:? \d+\s*", re.IGNORECASE)


def is_an_answer(step: Step, act: Act) -> bool:
    """Whether a call that ended in such a command worked, whatever its exit status."""
    if not act.command:
        return False
    last = (act.parts or (act.shape,))[-1]
    if not _ASKS.search(last) and not _ASKING.search(act.command.rpartition("\n")[2]):
        return False
    said = _EXIT_LINE.sub("", step.result or "")
    if (failure := failure_of(said)) and failure.fault is not Fault.OTHER:
        return False
    # A command before it in a chain may be the one that failed, and then says so.
    if failure and len(act.parts) > 1 and not all(map(_ASKS.search, act.parts)):
        return False
    return not reads_as_failure(said[:LINE_LENGTH], ran=False)
