"""Rank a model's recommendations, so that one which stops a measured loop outranks a guess."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from ingest.actions.shapes import names
from ingest.actions.shell import uncut
from insights.fixes.adviser import Reply
from insights.fixes.brief import Loop

_WORD = re.compile(r"[^\W_]{3,}")
# How a call of a named tool is labelled: by what it did, or by the tool and its arguments as JSON.
_ACTIONS = names("read search edit fetch poll")
_FIELD = re.compile(r'"(?:limit|offset|max_\w+|head_limit)": \d+|"[^"]*":|\\[nt]')


class Guardrail(Struct, frozen=True):
    insight: str
    call: str
    count: int
    waste_tokens: int


class Recommendation(Struct, frozen=True):
    title: str
    text: str
    estimated_tokens_saved: int
    guardrail: Guardrail | None


def ranked_advice(replies: Iterable[Reply], loops: Sequence[Loop]) -> list[Recommendation]:
    telling = [(loop, words) for loop in loops if (words := call_words(loop.calls, loop.tools))]
    advice = []
    for reply in replies:
        said = _words(f"{reply.title} {reply.text}")
        matches = [loop for loop, words in telling if 2 * len(words & said) >= len(words)]
        saved, guardrail = round(reply.estimated_tokens_saved), None
        if loop := max(matches, key=lambda each: each.figures.waste_tokens, default=None):
            guardrail = Guardrail(
                loop.insight.id, ", ".join(loop.calls), loop.repeats, loop.figures.waste_tokens
            )
            saved = max(saved, guardrail.waste_tokens)
        advice.append(Recommendation(reply.title, reply.text, saved, guardrail))
    return sorted(advice, key=lambda each: (-each.estimated_tokens_saved, each.guardrail is None))


def call_words(calls: Iterable[str], tools: frozenset[str]) -> set[str]:
    """Pick the words that tell these calls from others: not the tool's name, nor its limits."""
    words = set()
    for call in calls:
        first, _, rest = call.partition(" ")
        words |= _words(_FIELD.sub(" ", rest) if first in tools | _ACTIONS else uncut(call))
    return words


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
