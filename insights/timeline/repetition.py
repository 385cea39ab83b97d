"""How much a list of words or tokenizer ids repeats itself."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import islice

# Shorter sequences, such as "of the", recur in any healthy text.
PHRASE = 4

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, which put no spaces between words.
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
)
# Cutting what is longer than any word lets "hahaha…" repeat too.
_WORD = f"[^\\s{_UNSPACED}]{{1,24}}|\\S"


class EchoVerdict(StrEnum):
    OK = "OK"
    WARN = "WARN"
    TRAP = "TRAP"


WARN_FROM = 0.30
TRAP_FROM = 0.60


def verdict(signal: float) -> EchoVerdict:
    if signal < WARN_FROM:
        return EchoVerdict.OK
    return EchoVerdict.WARN if signal < TRAP_FROM else EchoVerdict.TRAP


def words(text: str) -> list[str]:
    """Split text into words. In a script with no spaces, each character is a word."""
    return re.findall(_WORD, text)


def join(tokens: Iterable[str]) -> str:
    """Join words into text again."""
    return re.sub(f"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])", "", " ".join(filter(None, tokens)))


def ngrams(tokens: Sequence[Hashable], n: int) -> Iterator[tuple[Hashable, ...]]:
    return zip(*(islice(tokens, start, None) for start in range(n)), strict=False)


def classic_score(tokens: Sequence[Hashable], n: int = 2) -> float:
    """Measure the share of distinct n-grams that occur more than once."""
    counts = Counter(ngrams(tokens, n))
    return sum(count > 1 for count in counts.values()) / len(counts) if counts else 0.0


def repeats(tokens: Sequence[Hashable]) -> list[range]:
    """Find the unbroken stretches in which every token is part of a phrase that came earlier."""
    first: dict[tuple[Hashable, ...], int] = {}
    stretches: list[range] = []
    for at, phrase in enumerate(ngrams(tokens, PHRASE)):
        if first.setdefault(phrase, at) < at:
            start = stretches.pop().start if stretches and stretches[-1].stop >= at else at
            stretches.append(range(start, at + PHRASE))
    return stretches


def coverage(tokens: Sequence[Hashable]) -> float:
    return sum(map(len, repeats(tokens))) / len(tokens) if tokens else 0.0
