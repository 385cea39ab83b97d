"""Which calls only ask how work under way is doing."""

import re

from ingest.actions import Action
from ingest.trace import Outcome
from insights.detectors.timeline import Timeline

_UNDER_WAY = re.compile(
    r"(?<![a-z])(?<!not )(?:running|pending|queued|in[ _-]?progress|waiting|processing|building|deploying"
    r"|provisioning|starting|initiali[sz]ing|(?:container)?creating|not (?:yet )?(?:ready|done|finished))"
    r"(?![a-z])",
    re.IGNORECASE,
)
_ASKS_STATUS = re.compile(
    r"(?<![a-z])(?:poll|progress|jobs?|tasks?|runs?(?= (?:view|list))|checks|builds?(?![a-z]|$)|pipelines?"
    r"|workflows?|deploy(?:ment)?s?|rollout|pods?|operations?|stacks?|squeue|qstat)(?![a-z])"
)
_LOOKS = re.compile(r"status|state|poll|progress|get|view|list|show|describe|check|curl|queue|stat")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A result this short that says "running" says little else. In a longer one the word may be mere content.
_BARE_STATUS = 80
# A status is given near the top of a result.
_TOP = 1_000


def is_poll(timeline: Timeline, index: int) -> bool:
    """A polling tool, a look after a sleep, or a question about a job whose answer is "not yet"."""
    step, act = timeline.steps[index], timeline.acts[index]
    if act.action is Action.POLL:
        return step.outcome is not Outcome.ERROR
    if act.changes or act.action is Action.WAIT:
        return False
    result = (step.result or "")[:_TOP]
    after_sleep = act.pause > 0 or timeline.acts[timeline.previous_call(index)].action is Action.WAIT
    if after_sleep and step.outcome is not Outcome.ERROR:
        return True
    if not _UNDER_WAY.search(result):
        return False
    if after_sleep or (len(result) <= _BARE_STATUS and step.outcome is not Outcome.ERROR):
        return True
    asked = _WORD_START.sub(" ", act.target).lower()
    return act.action in (Action.RUN, Action.CALL) and bool(
        _ASKS_STATUS.search(asked) and _LOOKS.search(asked)
    )
