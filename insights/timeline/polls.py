"""Which calls only ask how work under way is doing."""

import re

from ingest.actions import Act, Action
from ingest.lazy import lazy
from ingest.trace import Outcome
from insights.timeline.cues import mentions
from insights.timeline.progress import REAL_PAUSE
from insights.timeline.timeline import Timeline, remembered
from insights.timeline.under_way import is_under_way

_ASKS_STATUS = lazy(
    r"(?<![a-z])(?:poll|progress|jobs?|tasks?|runs?(?= (?:view|list))|checks|builds?(?![a-z]|$)|pipelines?"
    r"|workflows?|deploy(?:ment)?s?|rollout|pods?|operations?|stacks?|squeue|qstat)(?![a-z])"
)
_STATUS_CUES = (
    *("poll", "progress", "job", "task", "view", "list", "checks", "build", "pipeline", "workflow", "deploy"),
    *("rollout", "pod", "operation", "stack", "squeue", "qstat"),
)
_LOOKS = lazy(r"status|state|poll|progress|get|view|list|show|describe|check|curl|queue|stat")
_JOB_STATUS = lazy(r"(?:job|task|build|run|operation|export)[ _-]?(?:status|state|progress)|poll", re.I)
_WORD_START = lazy(r"(?<=[a-z])(?=[A-Z])")
_ASKING = (Action.RUN, Action.CALL)
# A result this short that says "running" says little else. In a longer one the word may be mere content.
_BARE_STATUS = 80


def is_patient(timeline: Timeline, earlier: int, later: int) -> bool:
    """Whether a real pause lies between two polls, by the clock or by a sleep."""
    before, after = timeline.steps[earlier], timeline.steps[later]
    gap = after.at - before.at if before.at is not None and after.at is not None else 0
    return max(gap, after.seconds or 0) >= REAL_PAUSE or timeline.waited(earlier, later)


def is_made_to_poll(timeline: Timeline, index: int) -> bool:
    """Whether a call is a polling tool, or reads a background task's output, which is the same thing."""
    return timeline.acts[index].action is Action.POLL or index in timeline.output_looks


def is_waiting(timeline: Timeline, index: int) -> bool:
    """Whether a call is a poll that is meant to be repeated: one made for that, or a look after a sleep."""
    meant = is_made_to_poll(timeline, index) or _follows_sleep(timeline, index)
    return meant and is_poll(timeline, index)


def _follows_sleep(timeline: Timeline, index: int) -> bool:
    acts = timeline.acts
    return acts[index].pause > 0 or acts[timeline.previous_call(index)].action is Action.WAIT


@remembered
def is_poll(timeline: Timeline, index: int) -> bool:
    """Whether a call is made to poll, a look after a sleep, or a question answered with "not yet"."""
    step, act = timeline.steps[index], timeline.acts[index]
    if is_made_to_poll(timeline, index):
        return step.outcome is not Outcome.ERROR
    if act.changes or act.action is Action.WAIT:
        return False
    result = step.result or ""
    after_sleep = _follows_sleep(timeline, index)
    named_so = _JOB_STATUS.search(step.tool) if act.action is Action.CALL else act.target.startswith("ps -p ")
    if (after_sleep or named_so) and step.outcome is not Outcome.ERROR:
        return True
    is_bare = len(result) <= _BARE_STATUS and step.outcome is not Outcome.ERROR
    # The search of the result is the slow test, so it comes last.
    return (after_sleep or is_bare or _asks_status(act)) and is_under_way(result)


def _asks_status(act: Act) -> bool:
    if act.action not in _ASKING or not mentions(act.target, _STATUS_CUES):
        return False
    asked = _WORD_START.sub(" ", act.target).lower()
    return bool(_ASKS_STATUS.search(asked) and _LOOKS.search(asked))
