"""Tell whether a text says one thing many times because its request asked for that."""

import re

from ingest.lazy import lazy
from insights.detectors.echo.restating import FEWEST_ROUNDS
from insights.detectors.shared import passages

_VARIANTS = lazy(
    r"\b(?:paraphrases|re(?:word|phras)ings|phrasings|wordings|utterances|variations|formulations"
    r"|(?:variants|versions|rewrites) of|ways (?:to|of) (?:say|ask|phras|word|put|express)\w*"
    r"|(?:paraphras|rephras|reword|rewrit|restat)\w* .{0,200}\b(?:ways|times)"
    r"|umformulierungen|formulierungen|paráfrasis|reformulations|перефразиров\w+)\b|说法|言い換え",
    re.IGNORECASE,
)
_NUMBERS = {"ten": 10, "twelve": 12, "dozen": 12, "fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50}
_COUNT = lazy(rf"(?<![\w.-])\d{{1,3}}(?![\w%-]|\.\d)|\b(?:{'|'.join(_NUMBERS)})\b")
# What is counted is something to write, and not the seconds of a timeout.
_WRITTEN = lazy(
    r" (?:[\w-]+ ){0,3}(?:(?:tag|head)?lines|sentences|paragraphs|slogans|titles|captions|messages|prompts"
    r"|questions|queries|examples|samples|options|alternatives|variants|versions|drafts|replies|ways)\b"
)
# Where no number is named, nobody wants more than this.
_MOST = 30
# Passages besides those asked for: an introduction, a last word, a miscount.
_EXTRA = 4
# The share of variants that must differ. With fewer, the model is stuck after all.
_DISTINCT = 0.9


def are_asked_for(request: str, text: str) -> bool:
    """Whether a text is a series of different passages, and the request asks for about that many."""
    request = request.lower()
    wants_variants = bool(_VARIANTS.search(request))
    counts = [
        count
        for found in _COUNT.finditer(request)
        if (wants_variants or _WRITTEN.match(request, found.end()))
        and (count := _NUMBERS.get(found[0]) or int(found[0])) >= FEWEST_ROUNDS
    ]
    if not (counts or wants_variants):
        return False
    parts = passages.paragraphs(text)
    if len(parts) < FEWEST_ROUNDS:
        parts = [sentence for paragraph in parts for sentence in passages.sentences(paragraph)]
    distinct = len({each.words for each in parts})
    return FEWEST_ROUNDS <= len(parts) <= max(counts, default=_MOST) + _EXTRA and distinct >= _DISTINCT * len(
        parts
    )
