"""Why a call may rightly be made again, though it is told the same."""

import re
from itertools import islice, takewhile

from ingest.actions import Action
from ingest.lazy import lazy
from ingest.trace import Kind
from ingest.trace.unknown import with_images_as
from insights.timeline.loops import is_garbled
from insights.timeline.roles import Role, role_of
from insights.timeline.tasks import tasks
from insights.timeline.timeline import Timeline
from insights.timeline.tries import has_failed

# Calls from one that acts to the look at what it did: a pause, a screenshot, its download and its reading.
_REACH = 5
# Steps into a forced turn by which it has begun its new work.
_TURN_REACH = 60
_NO_OUTPUT = lazy(r"\s*(?:[(<\[]?[\w ]{0,40}(?:no output|empty)[\w ]{0,20}\.?[)>\]]?\s*)?", re.I)
_COUNTS = {
    word: number
    for number, word in enumerate(
        ["three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 3
    )
} | {"dozen": 12, "fifteen": 15, "twenty": 20}
_COUNT = rf"(?i)(?<![\w#./:-])(\d{{1,3}}|{'|'.join(_COUNTS)})"
_TIMES = lazy(rf"{_COUNT}(?: (?:more )?times|x)\b")
_THINGS = lazy(rf"{_COUNT} (?:[\w-]{{1,30}} ){{0,3}}[a-z]{{3,30}}s\b")
# Characters of a prompt that are searched for a count. Further on, it quotes logs and code.
_REQUEST = 600
# "Verify that the token is refused", and not "check why it is refused" or "make sure that it is not".
_CHECKS_REFUSAL = lazy(
    r"(?i)\b(?:verify|confirm|check|test|ensure|prove|make sure)\b"
    r"(?:(?!\b(?:why|how|not|never|longer|no|fix|then)\b|n['’]t\b)[^.!?,;\n]){1,150}?"
    r"\b(?:(?:is|are|gets?) (?:\w{1,20} )?(?:refused|rejected|denied|blocked|forbidden)"
    r"|(?:refuses?|rejects?|denies|deny)\b|(?:returns?|gets?|gives?) (?:an? )?40[13]\b)"
)
_REFUSAL = lazy(r"(?i)\b40[13]\b|forbidden|unauthori[sz]ed|denied|not (?:permitted|allowed)|read-only")


def shows_image(timeline: Timeline, index: int) -> bool:
    result = timeline.steps[index].result or ""
    return with_images_as("", result) != result


def moves_things_on(timeline: Timeline, earlier: int, later: int) -> bool:
    """Whether the repeat of a call that acts, such as a swipe, is followed by a look that shows more.

    A new image is enough. New text must answer a look that was also made after the earlier call.
    """
    act = timeline.acts[later]
    may_act = act.changes or act.action is Action.CALL or (act.action is Action.RUN and tasks(act.shape))
    if not may_act or is_garbled(act) or has_failed(timeline, later):
        return False
    looks = [i for i in _rest_of_round(timeline, later) if not has_failed(timeline, i)]
    if any(shows_image(timeline, i) and timeline.brought_new(i) for i in looks):
        return True
    before = _rest_of_round(timeline, earlier)
    is_silent = _NO_OUTPUT.fullmatch(timeline.steps[later].result or "")
    if not is_silent and all(_role(timeline, i) is not Role.MOVES_ON for i in (later, *before)):
        return False
    asked = set(map(timeline.answers.asked, before)) - {None}
    return any(timeline.answers.asked(i) in asked and timeline.brought_new(i) for i in looks)


def takes_bearings(timeline: Timeline, earlier: int, later: int) -> bool:
    """Whether a look, as at a plan, is repeated in a later, forced turn that also finds something new."""
    turn_of = timeline.turn_of
    if turn_of[earlier] == turn_of[later]:
        return False
    if _role(timeline, later) is Role.ACTS or is_garbled(timeline.acts[later]):
        return False
    near = range(earlier + 1, min(later + _TURN_REACH, len(turn_of)))
    calls = (i for i in near if turn_of[i] == turn_of[later] and timeline.steps[i].kind is Kind.TOOL)
    return any(i != later and timeline.brought_new(i) for i in calls)


def is_count_asked_for(prompt: str, count: int, *, makes: bool) -> bool:
    """Whether a prompt asks for a call just so many times or, if it `makes` things, for so many of them."""
    counts = (_THINGS if makes else _TIMES).findall(prompt[:_REQUEST])
    return any(_COUNTS.get(word.lower()) == count or word == str(count) for word in counts)


def is_refusal_asked_for(prompt: str, error: str) -> bool:
    """Whether an error refuses access, and the prompt asks to check that access is refused."""
    return bool(_REFUSAL.search(error) and _CHECKS_REFUSAL.search(prompt[:_REQUEST]))


def _rest_of_round(timeline: Timeline, index: int) -> list[int]:
    """List the few calls after one, up to its next repeat or a fresh start."""
    asked = timeline.answers.asked
    following = range(index + 1, len(timeline.steps))
    rest = takewhile(lambda i: not timeline.afresh[i] and asked(i) != asked(index), following)
    return list(islice((i for i in rest if timeline.steps[i].kind is Kind.TOOL), _REACH))


def _role(timeline: Timeline, index: int) -> Role:
    return role_of(timeline.steps[index], timeline.acts[index])
