"""The echo scores, for lists of words or of tokenizer ids."""

from collections.abc import Sequence
from numbers import Integral
from statistics import fmean

from insights.live import checks
from insights.timeline import repetition

MAX_TOKENS = 1_000_000
MAX_LISTS = 100_000
MAX_N = 32

TokenList = Sequence[str] | Sequence[int]


def echo_score(tokens: TokenList, n: int = 2) -> float:
    """The share of distinct n-grams that occur more than once; 0 for a list shorter than `n`."""
    return repetition.classic_score(_checked(tokens), checks.whole("n", n, 1, MAX_N))


def echo_signal(batch: Sequence[TokenList], n: int = 2) -> float:
    """The mean score of a batch; 0 for an empty one."""
    checks.whole("n", n, 1, MAX_N)
    lists = checks.sequence("batch", batch, MAX_LISTS)
    return fmean(echo_score(tokens, n) for tokens in lists) if lists else 0.0


def echo_verdict(signal: float) -> repetition.EchoVerdict:
    """Name a signal: `OK` under 0.30, `WARN` under 0.60, otherwise `TRAP`."""
    return repetition.verdict(checks.number("signal", signal, 0, 1))


def repeat_coverage(tokens: TokenList) -> float:
    """The share of tokens that lie in a phrase of four that came earlier.

    Unlike `echo_score`, it sees a collapse that follows a sound start.
    """
    return repetition.coverage(_checked(tokens))


def _checked(tokens: TokenList) -> TokenList:
    items = checks.sequence("tokens", tokens, MAX_TOKENS)
    types = set(map(type, items))
    all_words = all(issubclass(each, str) for each in types)
    all_ids = bool not in types and all(issubclass(each, Integral) for each in types)
    if not (all_words or all_ids):
        found = " and ".join(sorted(each.__name__ for each in types))
        raise TypeError(f"tokens must be all strings or all whole numbers, not {found}")
    return items
