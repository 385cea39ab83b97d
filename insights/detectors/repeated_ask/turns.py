"""Tell the turns in which a person asks for something from the rest of a conversation."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ingest.lazy import lazy
from ingest.trace import Author, Kind, Step
from insights.detectors.repeated_ask.carrying import Carried
from insights.detectors.repeated_ask.chores import chores_in
from insights.detectors.repeated_ask.prompts import (
    COMPARED_CHARACTERS,
    SENTENCE_END,
    has_content,
    plain,
    typed,
)
from insights.detectors.repeated_ask.recipes import Post
from insights.timeline.cues import mentions
from insights.timeline.timeline import Timeline

# A task may stand before or after a long template, so a longer prompt keeps half of this from each end.
STORED_CHARACTERS = 16_000
CLOSING_CHARACTERS = 600  # a reply's questions come at its end, or just before a list of options

_QUESTION = lazy(r"[?？؟][\W_]{0,8}$")
_SOLICITING = lazy(
    r"\b(?:please|kindly) (?:provide|confirm|specify|share|tell|give|choose|reply|let me know (?!if))"
    r"|\bneed (?:your|you to)\b",
    re.IGNORECASE,
)
_ASKING_CUES = ("?", "？", "؟", "please ", "kindly ", "need you")
_REPORT = lazy(
    r"(?:(?:ok|okay|alright)\W+)?(?:I(?:['’]ve| have)?(?: just)? (?:\w+[^\We]ed|ran|reset|did)"
    r"|here['’]s what|sure)\b",
    re.IGNORECASE,
)
# It asks for nothing of its own: what came before it is a report.
_WHAT_NEXT = lazy(
    r"\bwhat(?:['’]s| is| else)?(?: (?:should|do|can|shall) (?:I|we)(?: \w+){1,2})? (?:next|now)\b"
    r"|\bwhat else\b|\bthe next step\?",
    re.IGNORECASE,
)
_RESPONSE = (Kind.TOOL, Kind.REPLY)


class Turn(Struct, frozen=True, array_like=True):
    first: int  # the prompt's step
    last: int
    text: str
    at: float | None
    opens: bool = False  # it is the run's first
    skill: str = ""  # that the agent loaded for it
    # Only for a chore.
    carried: Carried = Carried()
    post: Post | None = None


def asking_turns(timeline: Timeline, skills: Sequence[str]) -> Iterator[Turn]:
    """Give the turns that ask for something. `skills` has each model call's skill."""
    steps = timeline.steps
    prompts = [i for i, step in enumerate(steps) if step.kind is Kind.PROMPT and step.author is Author.PERSON]
    under_way = False  # until something is asked for, even an answer to the agent is a request
    for first, following in zip(prompts, [*prompts[1:], len(steps)], strict=False):
        text = typed(steps[first].text)
        if len(text) > STORED_CHARACTERS:
            text = f"{text[: STORED_CHARACTERS // 2]}\n{text[-STORED_CHARACTERS // 2 :]}"
        words = plain(text[:COMPARED_CHARACTERS])
        if not has_content(words, opens_run=first == prompts[0]):
            continue
        response = [step for step in steps[first:following] if step.kind in _RESPONSE]
        answers = under_way and _wants_answer(steps[first - 1]) and not chores_in(text)
        follows_up = answers or (under_way and _is_remark(text, response))
        under_way = True
        if follows_up or first in timeline.inherited or _dictates(words, response):
            continue
        loaded = (skills[call] for call in timeline.call_of[first:following] if call is not None)
        skill = next(filter(None, loaded), "")
        if not (skill and (_names(skill, words) or any(skill == each.skill for each in chores_in(text)))):
            yield Turn(first, following - 1, text, steps[first].at, first == prompts[0], skill)


def _names(skill: str, words: str) -> bool:
    """Whether a request asks for the skill that it led to. A name of one word may be there by chance."""
    name = plain(skill.rpartition(":")[2])
    return "skill" in words.split() or (" " in name and name in words)


def _wants_answer(step: Step) -> bool:
    """Whether this is a reply that asks the person something. "Anything else?" does not count."""
    closing = step.text[-CLOSING_CHARACTERS:]
    if step.kind is not Kind.REPLY or not mentions(closing, _ASKING_CUES):
        return False
    return any(
        (_QUESTION.search(sentence.strip()) or _SOLICITING.search(sentence)) and has_content(plain(sentence))
        for sentence in SENTENCE_END.split(closing)
    )


def _is_remark(text: str, response: Sequence[Step]) -> bool:
    """Whether a prompt reports what the person did, or opens with no question and leads to no work."""
    opening = SENTENCE_END.split(text, maxsplit=1)[0]
    if _QUESTION.search(opening):
        return False
    idle = all(step.kind is Kind.REPLY for step in response)
    return idle or bool(_REPORT.match(opening) or _WHAT_NEXT.search(text[-CLOSING_CHARACTERS:]))


def _dictates(words: str, response: Sequence[Step]) -> bool:
    """Whether the prompt spells out its own reply, as a test of the connection does."""
    if not response or any(step.kind is Kind.TOOL for step in response):
        return False
    reply = plain(response[0].text[:CLOSING_CHARACTERS])
    return reply != words and f" {reply} " in f" {words} "
