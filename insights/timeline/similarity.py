"""The breaker's rule: how far a step is from recent ones, and when a streak of near ones trips.

It uses no numpy, whose import alone would take all the time that the live hook has.
"""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum
from zlib import crc32

EPSILON = 0.30  # a rewording of one sentence is nearer than this, and another sentence is not
WINDOW = 3  # one or two repeats are an ordinary retry
MIN_TOKENS = 1_000  # a loop cheaper than this is not worth an interruption
HISTORY = 64  # far enough back to catch a cycle
MAX_HISTORY = 1_024  # bounds the memory of a breaker and the time of each step
BUCKETS = 512

Vector = tuple[float, ...]  # of length 1


class Verdict(StrEnum):
    PROGRESSING = "progressing"
    SUSPICIOUS = "suspicious"
    TRIPPED = "tripped"


def embed(text: str) -> list[int]:
    """Hash a text's character 3- to 5-grams into signed buckets.

    Each distinct one counts once: by frequency, any two long texts in one language are alike.
    """
    plain = f" {' '.join(text.casefold().split())} "
    hashes: set[int] = set()
    characters = [each.encode(errors="surrogatepass") for each in plain]
    # A gram's checksum carries on from that of the gram one character shorter.
    grams = [0] * len(characters)
    for size in range(1, 6):
        grams = list(map(crc32, characters[size - 1 :], grams))
        if size >= 3:
            hashes.update(grams)
    buckets = [0] * BUCKETS
    for value in hashes:
        buckets[value % BUCKETS] += 1 if value & BUCKETS else -1
    return buckets


def unit(values: Sequence[float]) -> Vector | None:
    """Scale a vector to length 1. None for a zero or non-finite one, which has no direction."""
    length = math.hypot(*values)
    if math.isinf(length) and all(map(math.isfinite, values)):
        largest = max(map(abs, values))
        return unit([value / largest for value in values])
    return tuple([value / length for value in values]) if 0 < length < math.inf else None


def delta(vector: Vector | None, recent: Iterable[Vector]) -> float:
    """Measure 1 − cosine to the nearest recent vector, or 1 with none. No direction counts as a repeat."""
    if vector is None:
        return 0.0
    # Between unit vectors that is half the squared distance, which `math.dist` works out in C.
    return round(min((math.dist(vector, other) ** 2 / 2 for other in recent), default=1.0), 12)


def verdict(streak: int, tokens: int, window: int, min_tokens: int) -> Verdict:
    if streak >= window and tokens >= min_tokens:
        return Verdict.TRIPPED
    return Verdict.SUSPICIOUS if streak else Verdict.PROGRESSING
