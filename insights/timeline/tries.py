"""Which calls are tries at one thing, and which of them failed in the same way."""

import re
from collections.abc import Hashable

from ingest.actions import Action
from ingest.lazy import lazy
from ingest.trace import Outcome
from ingest.trace.unknown import holds_unknown
from insights.timeline.failures import Failure, Fault, failure_of, is_crash, is_red
from insights.timeline.loops import EXCERPT, GARBLED, is_garbled
from insights.timeline.masking import MASK, masked
from insights.timeline.timeline import Timeline, remembered

_EXIT_LINE = lazy(r"\A\W{0,4}(?:\w{1,9} ){0,2}exit(?:ed with)?[ _](?:code|status):? -?\d+", re.IGNORECASE)
_TAG = lazy(r"</?\w{0,20}error>")
_ABSENT = lazy(r"not found|does not exist|no such|\b404\b", re.IGNORECASE)
_COMPLAINT = lazy(r"(?:error|fail|fatal|exception|panic)(?!\w*:? *$)", re.IGNORECASE)
_HEADING = lazy(r"\w+:")  # "ERROR:" or "Options:" says nothing by itself
_LINE_NUMBER = lazy(r"\b(line|char|column) \d+")


def thing_of(timeline: Timeline, index: int) -> str | None:
    """Name what a call is a try at: a command without its arguments, a tool, or an action on a file."""
    act = timeline.acts[index]
    if act.signature is None:
        return None
    if is_garbled(act):
        return GARBLED
    if act.action in (Action.READ, Action.EDIT) and act.paths:
        return f"{act.action} {act.target}"
    if act.action in (Action.RUN, Action.CALL, Action.EDIT):
        return act.shape
    return act.target.partition(" ")[0] if act.command else timeline.steps[index].tool


def has_failed(timeline: Timeline, index: int) -> bool:
    return timeline.failed[index]


def is_unsure(timeline: Timeline, i: int) -> bool:
    """Whether a call may have failed though it is not marked so."""
    outcome = timeline.steps[i].outcome
    return outcome is Outcome.UNKNOWN or (outcome is Outcome.OK and "|" in timeline.acts[i].command)


def has_passed(timeline: Timeline, i: int) -> bool:
    result = timeline.steps[i].result
    if has_failed(timeline, i):
        return False
    if is_unsure(timeline, i):
        return result is not None and not is_crash(result) and not is_red(result)
    return timeline.steps[i].outcome is Outcome.OK


def failure_at(timeline: Timeline, index: int) -> Failure:
    """Read what a failed call said. A red test or a generic complaint names no cause, but has a line."""
    if failure := _specific(timeline, index):
        return failure
    said = _said(timeline, index)
    lines = [line.strip()[:EXCERPT] for line in said.splitlines() if line.strip()] or [""]
    lines = [line for line in lines if not _HEADING.fullmatch(line)] or lines
    if "Traceback (most" in said:
        lines.reverse()
    line = next(filter(_COMPLAINT.search, lines), lines[0])
    return Failure(Fault.OTHER, re.sub(r"\d+", MASK, masked(line)), line)


def way_of(timeline: Timeline, index: int) -> Hashable:
    """Make a key that is equal for tries that failed alike. None if it did not fail, or nobody knows how."""
    act = timeline.acts[index]
    if not has_failed(timeline, index) or timeline.steps[index].result is None:
        return None
    if not (said := _said(timeline, index)):
        return act.signature if act.action is Action.RUN else None  # a search that finds nothing exits 1
    failure = _specific(timeline, index)
    if holds_unknown(failure.line if failure else said):
        return None
    if failure and failure.fault is Fault.COMMAND and is_garbled(act):
        return GARBLED  # whichever word was taken for the command
    if failure and failure.fault is not Fault.OTHER:
        return cause_of(failure)
    if timeline.answers.has_counters(index):
        return timeline.answers.asked(index), timeline.answer(index)
    text = _LINE_NUMBER.sub(r"\1", masked(failure.line)) if failure else masked(said)
    is_lookup = act.action is Action.SEARCH or (act.action is not Action.EDIT and _ABSENT.search(text))
    # A bare "not found" about another thing is another answer.
    return (text, _sought(timeline, index, text)) if is_lookup else text


def cause_of(failure: Failure) -> str:
    """Name a failure's cause. Guessing at flags is one mistake, whichever flag is refused."""
    return failure.fault if failure.fault is Fault.FLAG else masked(failure.fingerprint)


def _sought(timeline: Timeline, index: int, error: str) -> Hashable:
    act = timeline.acts[index]
    if not act.command:
        return act.base
    operands = [word.strip("'\"") for word in act.target.split()[1:] if not word.startswith("-")]
    return None if operands and operands[-1] in error else tuple(operands[-1:])


def _said(timeline: Timeline, index: int) -> str:
    return _TAG.sub("", _EXIT_LINE.sub("", timeline.steps[index].result or "")).strip()


@remembered
def _specific(timeline: Timeline, index: int) -> Failure | None:
    path = next(iter(timeline.acts[index].paths), "")
    return failure_of(timeline.steps[index].result or "", path, timeline.run.cwd)
