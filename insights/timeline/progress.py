"""Whether a run is getting anywhere: which steps start afresh, and which bring something new."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence

from ingest.actions import Act, Action
from ingest.lazy import lazy
from ingest.trace import Author, Kind, Outcome, Step
from insights.timeline.failures import reads_as_failure
from insights.timeline.notices import requests
from insights.timeline.words import is_only_an_error

# Seconds. Whoever waits this long between two looks is being patient, not looping.
REAL_PAUSE = 30
# A stop hook that runs the tests, or a compaction, can take this long with nobody waiting on purpose.
SLOWEST = 300

# What edit tools call the text that they take out and the text that they put in.
_SWAP_FIELDS = (
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_text", "new_text"),
)
_PATCH_LINE = lazy(r"^([-+])(?!--|\+\+)(.*)", re.MULTILINE)
# Fields that say what is sought, as against where.
_QUESTION = lazy(r"query|pattern|regex|search|keyword|term|text|prompt|question|thought|^q$", re.I)
# In such a command a plain word is what is sought. In any other it is the target.
_SEEKS = lazy(r"search|find|grep|query|lookup|\brg\b")
# A slow call with one of these words was waiting. Any other was working.
_WAITS = lazy(r"(?<![a-z])(?:a?wait|watch|follow|poll|until|rollout status|(?:tail|logs) -f)(?![a-z])")


def pauses(steps: Sequence[Step], acts: Sequence[Act]) -> Iterator[float]:
    """Give each step's seconds of waiting on purpose: asleep, blocked on other work, or until woken."""
    previous_at = None
    for step, act in zip(steps, acts, strict=True):
        seconds = step.seconds or 0
        if step.author is Author.HARNESS and step.at is not None and previous_at is not None:
            yield max(step.at - previous_at, 0)
        elif seconds >= REAL_PAUSE and (act.pause or act.action is Action.POLL or _WAITS.search(act.target)):
            yield max(seconds, act.pause)
        else:
            yield act.pause
        previous_at = None if step.at is None else step.at + seconds


def failed(step: Step, act: Act) -> bool:
    """Whether a call failed: by its source's word, or by its result where the source cannot tell."""
    if step.result and step.outcome is Outcome.UNKNOWN:
        return reads_as_failure(step.result, ran=act.action is Action.RUN)
    if step.result and not act.command and step.outcome is Outcome.OK:
        return is_only_an_error(step.result)
    return step.outcome is Outcome.ERROR


def fresh_starts(steps: Sequence[Step], acts: Sequence[Act]) -> list[bool]:
    """Mark each prompt or answer from whoever is in charge, each compaction, and each real change.

    A change is not real if it failed, was just made already, or undoes or redoes the agent's own edit.
    """
    starts = []
    edits: set[Hashable] = set()  # since the last prompt
    latest_change = None
    asked = set(requests(steps))
    for i, (step, act) in enumerate(zip(steps, acts, strict=True)):
        is_answer = act.action is Action.ASK and step.outcome is not Outcome.ERROR
        fresh = i in asked or is_answer or step.kind is Kind.COMPACTION
        if fresh:
            edits.clear()
            latest_change = None
        elif _may_have_changed(step, act):
            change = act.base if act.action is Action.RUN else act.signature  # however its output is cut
            fresh = change is None or change != latest_change
            if act.action is Action.EDIT and act.signature is not None:
                removed, added = _swap(step, act)
                undoes = removed != added and (act.paths, added, removed) in edits
                fresh = not undoes and act.signature not in edits
                edits.update((act.signature, (act.paths, removed, added)))
            if fresh:
                latest_change = change
        starts.append(fresh)
    return starts


def _may_have_changed(step: Step, act: Act) -> bool:
    # What a subagent did is in another run.
    if not (act.changes or act.action is Action.DELEGATE) or step.outcome is Outcome.DECLINED:
        return False
    if failed(step, act):
        # In `sed -i … && pytest` it is the test that fails. The edit was made.
        return act.changes and len(act.parts) > 1 and bool(act.paths)
    return True


def _swap(step: Step, act: Act) -> tuple[str, str]:
    """Read the text that an edit takes out and puts in. Both are empty where it does not say."""
    fields = step.arguments if isinstance(step.arguments, dict) else {"patch": step.arguments}
    for old, new in _SWAP_FIELDS:
        if old in fields:
            return str(fields[old]), str(fields.get(new))
    patch = act.command or "\n".join(value for value in fields.values() if isinstance(value, str))
    lines = _PATCH_LINE.findall(patch) if "@@" in patch else []
    removed, added = ("\n".join(text for sign, text in lines if sign == wanted) for wanted in "-+")
    return removed, added


def place(step: Step, act: Act) -> Hashable:
    """Tell where a call looks, as against what it looks for."""
    if act.paths:
        return act.paths
    if act.command:
        operands = [word for word in act.command.split() if word[0] not in "-'\"" and ">" not in word]
        if act.action is Action.RUN and act.shape[:1].isalpha() and not _SEEKS.search(act.command):
            return frozenset(operands)
        return frozenset(word for word in operands if not word.replace("_", "").isalpha())
    if isinstance(step.arguments, dict):
        fields = step.arguments.items()
        return step.tool, frozenset(
            [(name, str(value)) for name, value in fields if not _QUESTION.search(name)]
        )
    return step.tool


def new_places(steps: Sequence[Step], acts: Sequence[Act], afresh: Sequence[bool]) -> Iterator[bool]:
    """Tell for each step whether it is a call whose place is new since the latest fresh start."""
    seen: set[Hashable] = set()
    for step, act, fresh in zip(steps, acts, afresh, strict=True):
        if fresh:
            seen.clear()
        known = len(seen)
        if step.kind is Kind.TOOL:
            seen.add(place(step, act))
        yield len(seen) > known


class Novelty:
    """What has come back since one fresh start. It reads results only as far as it is asked."""

    def __init__(
        self, steps: Sequence[Step], acts: Sequence[Act], answer: Callable[[int], str | None], start: int
    ) -> None:
        self._steps, self._acts, self._answer, self._start = steps, acts, answer, start
        self._lines: set[str] = set()
        self._places: set[Hashable] = set()
        self._new: list[bool] = []

    def is_new(self, index: int) -> bool:
        for unread in range(self._start + len(self._new), index + 1):
            self._new.append(self._read(unread))
        return self._new[index - self._start]

    def _read(self, index: int) -> bool:
        step = self._steps[index]
        if step.kind is not Kind.TOOL:
            return False
        answer = self._answer(index)
        if answer is None:
            return True
        known = len(self._lines) + len(self._places)
        self._lines.update(filter(None, map(str.strip, answer.splitlines())))
        self._places.add(place(step, self._acts[index]))
        return len(self._lines) + len(self._places) > known
