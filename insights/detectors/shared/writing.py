"""Tell a reply that adds to a piece of writing from one that says, in new words, how things stand."""

import re
from enum import Enum, auto

from ingest.lazy import lazy
from ingest.trace import Kind, Step
from insights.detectors.shared import passages
from insights.timeline.news import SENTENCE_END
from insights.timeline.timeline import Timeline

# That the agent waits, is stuck, has finished, or is about to go on.
_STANDING = lazy(
    r"\b(?:a?waiting|wait (?:for|until|on)|blocked|blocker|stuck|pending|outstanding|standing by|holding"
    r"|unchanged|nothing|still|yet|already|so far|as (?:before|i said|noted|mentioned)|the same|sorry"
    r"|no (?:further|more|new|other|change|word|news|update|action|progress|reply|response|answer)s?"
    r"|done|finished|completed?|all set|let me|your (?:input|approval|reply|answer|decision|go-ahead)"
    r"|(?:has|have)(?: not|n['’]t)|(?:has|have) been|continuing|resuming|picking|stopping"
    r"|(?:i|we)(?:['’](?:m|ll|ve)| am| will| have| need| can| cannot| won['’]t| do)|my (?:side|end|part)"
    r"|warte\w*|nichts|noch|bereits|fertig|erledigt|blockiert|esper\w+|nada|todavía|aún|bloquead\w+"
    r"|terminad\w+|aguard\w+|ainda|j['’]attends|attente|rien|déjà|terminée?|bloquée?"
    r"|жду|ожида\w+|ничего|нечего|уже|пока|готово|заверш\w+)\b"
    r"|等待|完成|无法|仍|尚未|还没|待機|待ち|待って|完了|まだ|できません|대기|기다|완료|아직",
    re.IGNORECASE,
)
# The share of a reply's telling words that must be new, and outside any sentence on how things stand.
_NEW = 0.4
# A status has a new word now and then, but a piece of writing has more, one part after another.
_FEWEST_NEW = 3
# Replies between two parts, such as a remark on what comes next.
_BETWEEN = 1


class _Says(Enum):
    SOMETHING_NEW = auto()
    HOW_THINGS_STAND = auto()
    NEITHER = auto()


class Writing:
    """Judges the replies among some steps of a run, each by all that was said before it."""

    def __init__(self, timeline: Timeline, steps: range) -> None:
        self._words: set[str] = set()
        self._prompts: set[str] = set()
        self._says = {i: says for i in steps if (says := self._read(timeline.steps[i]))}
        self._places = {i: place for place, i in enumerate(self._says)}
        self._in_order = list(self._says.values())

    def is_work(self, index: int, is_long: bool) -> bool:
        """Whether a reply is work, given whether much of its text is unseen.

        A short one must stand near another that says something new: by itself it may be one more excuse.
        """
        if is_long:
            return self._says[index] is not _Says.HOW_THINGS_STAND
        place = self._places[index]
        near = self._in_order[max(place - _BETWEEN - 1, 0) : place + _BETWEEN + 2]
        return self._says[index] is _Says.SOMETHING_NEW and near.count(_Says.SOMETHING_NEW) > 1

    def _read(self, step: Step) -> _Says | None:
        if step.kind is Kind.PROMPT and step.text not in self._prompts:
            self._prompts.add(step.text)
            self._words |= passages.read(step.text).telling
        if step.kind is not Kind.REPLY:
            return None
        standing: set[str] = set()
        rest: set[str] = set()
        for sentence in SENTENCE_END.split(step.text):
            (standing if _STANDING.search(sentence) else rest).update(passages.read(sentence).telling)
        words = standing | rest
        new, new_elsewhere = len(words - self._words), len(rest - self._words)
        self._words |= words
        if new_elsewhere >= max(_FEWEST_NEW, _NEW * len(words)):
            return _Says.SOMETHING_NEW
        is_status = len(standing) > len(rest) and new < _NEW * len(words)
        return _Says.HOW_THINGS_STAND if is_status else _Says.NEITHER
