"""What each step adds to all that an agent has had since one prompt.

`Timeline.brought_new` forgets at every compaction and change, as the agent may. This does not, so it shows a
loop whose every round begins with one of those.
"""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from ingest.actions import Act, Action
from ingest.lazy import lazy
from ingest.trace import Kind, Outcome, Step
from insights.timeline.briefs import brief_in
from insights.timeline.notices import is_last_call
from insights.timeline.progress import failed, place
from insights.timeline.tasks import name_words, tasks
from insights.timeline.timeline import Timeline

# Unseen characters that make a reply a piece of work. Saying how things stand takes fewer.
SUBSTANTIAL = 400

NUMBER = lazy(r"\d+")
_LINE_NUMBER = lazy(r"^ *\d{1,7}(?:[→\t]|[:|] )", re.MULTILINE)
SENTENCE_END = lazy(r"(?<=[.!?])\s|(?<=[。！？])|\n")
_PRINTS = lazy(r"true|:|echo(?: [^$`*<>|&;\n]*)?")
_LOOKS = (Action.READ, Action.SEARCH, Action.FETCH, Action.POLL, Action.PLAN)
_LOOKING_WORDS = frozenset({"get", "list", "read", "show", "view", "check", "status", "state"})


class Added(NamedTuple):
    is_new: bool
    characters: int = 0  # of its result or reply that had not been seen
    # Where a second look at something differs in nothing but numbers: the new ones.
    numbers: frozenset[str] = frozenset()


class News:
    """Reads a run from one step on, only as far as it is asked."""

    def __init__(self, timeline: Timeline, start: int) -> None:
        self._timeline, self._start = timeline, start
        self._added: list[Added] = []
        self._texts: set[str] = set()
        self._forms: set[str] = set()  # the texts without their numbers
        self._numbers: set[str] = set()
        self._asked: set[Hashable] = set()

    def __getitem__(self, index: int) -> Added:
        for unread in range(self._start + len(self._added), index + 1):
            self._added.append(self._read(unread))
        return self._added[index - self._start]

    def _read(self, index: int) -> Added:
        step = self._timeline.steps[index]
        words = step.text if step.kind is Kind.REPLY else ""
        if step.kind is Kind.TOOL:
            if not self._only_speaks(index):
                return self._read_call(index, step, self._timeline.acts[index])
            words = brief_in(step.arguments)
        characters = sum(map(len, self._unseen(SENTENCE_END.split(words))))
        return Added(characters >= SUBSTANTIAL, characters)

    def _only_speaks(self, index: int) -> bool:
        """Whether a call is a reply by other means: it prints plain words, or ends the turn."""
        steps, act = self._timeline.steps, self._timeline.acts[index]
        if act.command:
            return bool(_PRINTS.fullmatch(act.command))
        return is_last_call(steps[index]) and all(
            each.kind is Kind.PROMPT for each in steps[index + 1 : index + 2]
        )

    def _read_call(self, index: int, step: Step, act: Act) -> Added:
        answer = self._timeline.answer(index)
        if answer is None or act.signature is None:
            return Added(True, len(step.result or ""))
        if act.action is Action.ASK and step.outcome is not Outcome.ERROR:
            return Added(True, len(answer))
        # A call that may have had an effect is new by its input. Any other is new by where it looks.
        may_act = act.changes or act.action in (Action.CALL, Action.DELEGATE, Action.PLAN)
        asked = act.signature if may_act and not failed(step, act) else place(step, act)
        is_first = asked not in self._asked and act.action is not Action.WAIT
        self._asked.add(asked)

        lines = self._unseen(_LINE_NUMBER.sub("", answer).splitlines())
        text = "\n".join(lines)
        forms, numbers = set(NUMBER.sub("", text).split("\n")), frozenset(NUMBER.findall(text))
        recounts = not is_first and forms <= self._forms and _only_looks(step, act)
        added = Added(
            is_first or bool(lines), len(text), numbers - self._numbers if recounts else frozenset()
        )
        self._forms |= forms
        self._numbers |= numbers
        return added

    def _unseen(self, texts: Iterable[str]) -> list[str]:
        unseen = [text for text in dict.fromkeys(map(str.strip, texts)) if text and text not in self._texts]
        self._texts.update(unseen)
        return unseen


def _only_looks(step: Step, act: Act) -> bool:
    if act.action is Action.CALL:
        return not _LOOKING_WORDS.isdisjoint(name_words(step.tool))
    return act.action in _LOOKS or (act.action is Action.RUN and not tasks(act.shape))
