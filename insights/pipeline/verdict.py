"""Judge whether a rate has fallen, so that looking every day does not raise the error rate.

Suppose that the rate was p before the fix and after it. Bet that the earlier runs show more than p, and that
each later run shows less. If nothing changed, both bets are fair, so by Ville's inequality their winnings
multiplied reach 1 / ERROR_RATE at most ERROR_RATE of the time, however long we watch. Since p is unknown, the
bets must win that much whatever p is.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

ERROR_RATE = 0.05
# A fix that is shown not to have halved the rate, and not shown to have lowered it, had no effect.
_WORTHWHILE = 0.5
# Each bet is spread over small and large changes, given as factors on the odds.
_HIGHER = (1.5, 2.5, 5.0)
_LOWER = (1 / 1.5, 1 / 4, 1 / 16)
# Rates to try, even in log-odds from 0.1% to 99.9%.
_RATES = tuple(1 / (1 + math.exp(-step / 5)) for step in range(-35, 36))
_BISECTIONS = 20
_MOST_RUNS = 2000  # that anyone would wait for
_VERDICTS_KEPT = 1024  # a page judges every fix, and few have had a run since the page before


class Verdict(StrEnum):
    WORKED = "worked"
    NO_EFFECT = "no-effect"
    TOO_EARLY = "too-early"
    NOT_IN_FORCE = "not-in-force"  # of a setting


class Sample(NamedTuple):
    affected: int
    runs: int

    @property
    def rate(self) -> float:
        return self.affected / self.runs if self.runs else 0.0


@lru_cache(_VERDICTS_KEPT)
def verdict(before: Sample, after: Sample) -> Verdict:
    if not (before.runs and after.runs):
        return Verdict.TOO_EARLY
    if _always_win(before, _HIGHER, after, _LOWER, 1):
        return Verdict.WORKED
    if _always_win(before, _LOWER, after, _HIGHER, _WORTHWHILE):
        return Verdict.NO_EFFECT
    return Verdict.TOO_EARLY


def clean_runs_needed(before: Sample, after: Sample) -> int | None:
    """Count the further runs without the problem that would show a fall. None if no number would."""

    def is_enough(more: int) -> bool:
        return verdict(before, Sample(after.affected, after.runs + more)) is Verdict.WORKED

    return bisect_left(range(_MOST_RUNS), True, key=is_enough) if is_enough(_MOST_RUNS) else None


def _always_win(
    before: Sample, first: Sequence[float], after: Sample, second: Sequence[float], ratio: float
) -> bool:
    """Tell whether these bets refute that the later rate is `ratio` times the earlier, whatever it was."""
    likeliest = (before.affected + after.affected) / (before.runs + ratio * after.runs)
    return all(
        _log_winnings(before, rate, first) + _log_winnings(after, rate * ratio, second)
        >= -math.log(ERROR_RATE)
        for rate in (min(likeliest, 1), *_RATES)
    )


def _log_winnings(sample: Sample, rate: float, factors: Sequence[float]) -> float:
    logs = [sample.affected * math.log(f) - sample.runs * math.log1p(rate * (f - 1)) for f in factors]
    best = max(logs)
    return best + math.log(sum(math.exp(each - best) for each in logs) / len(logs))


def interval(sample: Sample) -> tuple[float, float]:
    """Give Robbins's confidence sequence, which holds the true rate at every look 95% of the time."""
    hits, misses = sample.affected, sample.runs - sample.affected
    mixture = math.lgamma(hits + 1) + math.lgamma(misses + 1) - math.lgamma(sample.runs + 2)

    def edge(outside: float) -> float:
        inside = sample.rate
        for _ in range(_BISECTIONS if inside != outside else 0):
            middle = (inside + outside) / 2
            if hits * math.log(middle) + misses * math.log1p(-middle) > mixture + math.log(ERROR_RATE):
                inside = middle
            else:
                outside = middle
        return outside

    return edge(0.0), edge(1.0)
