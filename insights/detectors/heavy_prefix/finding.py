"""Compare what a project's runs start with, among themselves and with a plain install."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from statistics import median
from typing import Annotated

from msgspec import Meta, Struct

from insights.detectors.base import Finding
from insights.detectors.heavy_prefix.plain import plain_size
from insights.detectors.heavy_prefix.starts import Start

# One set-up starts at much the same size each time. History or a file that the log does not tell of varies.
_ALIKE = 1.15
_BARE = 0.4  # of a plain install. A smaller run is a scripted call without the agent's tools
_LIGHT_SHARE = 0.1  # of the runs. Fewer light ones do not show that the project's work can be done so
_LATEST_RUNS = 20  # that tell the usual size, which grows with the agent's releases
_WORKTREE_TOKENS = 2000  # more than a longer path and another branch's files explain


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=1, description="Runs that must start at much the same size")] = 3
    min_tokens: Annotated[int, Meta(ge=1, description="Tokens by which they must be larger")] = 8_000
    min_ratio: Annotated[float, Meta(gt=1, description="Times the size of the lighter runs")] = 1.3
    plain_ratio: Annotated[float, Meta(gt=1, description="Times the size of a plain install")] = 1.75
    min_carried: Annotated[int, Meta(ge=1, description="The extra tokens, times all their calls")] = 500_000


class Basis(StrEnum):
    """What a run is larger than."""

    OTHERS = "others"
    BEFORE = "before"
    PLAIN = "plain"


class Yardstick(Struct, frozen=True):
    """What some heavy runs are measured against. Its sizes are rounded, so that a new run seldom moves it."""

    basis: Basis
    tokens: int
    heavy_people: int
    light_people: int  # who have no heavy run
    worktree_tokens: int  # that a person's runs in a worktree inside the repository have over their others


class Facts(Struct, frozen=True):
    agent: str
    tokenizer: str
    at: float
    tokens: int
    calls: int
    parts: dict[str, int]  # by how much each named part is larger than in the lighter runs
    calls_mcp: bool
    usual: Yardstick


def compare(signals: Mapping[int, Start], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    groups: dict[tuple[str, str], dict[int, Start]] = defaultdict(dict)
    for run, start in signals.items():
        groups[start.agent, start.tokenizer][run] = start
    found = [pair for key, runs in groups.items() for pair in _heavy(runs, plain_size(*key), thresholds)]
    carried = Counter[str]()
    for _, facts in found:
        carried[facts.agent] += (facts.tokens - facts.usual.tokens) * facts.calls
    for run, facts in found:
        if carried[facts.agent] >= thresholds.min_carried:
            detail = f"It started at {facts.tokens:,} tokens, against about {facts.usual.tokens:,}"
            span = signals[run].step, signals[run].last_step
            yield run, Finding(facts.agent, span[:1], detail, facts, span=span)


def _heavy(runs: Mapping[int, Start], plain: int, thresholds: Thresholds) -> Iterator[tuple[int, Facts]]:
    """Judge runs that count tokens alike: against the lighter ones if they can be, else a plain install."""

    def exceeds(tokens: int, usual: int, ratio: float) -> bool:
        return tokens >= max(usual * ratio, usual + thresholds.min_tokens)

    sizes = sorted(start.tokens for start in runs.values())
    alike = {n: bisect_right(sizes, n * _ALIKE) - bisect_left(sizes, n / _ALIKE) for n in sizes}
    shared = {
        run: start
        for run, start in runs.items()
        if alike[start.tokens] >= thresholds.min_runs and start.tokens >= _BARE * plain
    }
    if not shared:
        return
    lowest = sorted(start.tokens for start in shared.values())[int(_LIGHT_SHARE * len(shared))]
    light = [
        start
        for start in shared.values()
        if lowest / _ALIKE <= start.tokens and not exceeds(start.tokens, lowest, thresholds.min_ratio)
    ]
    usual = _rounded(median(start.tokens for start in light[-_LATEST_RUNS:]))
    by_peers = {
        run: start
        for run, start in shared.items()
        if exceeds(start.tokens, max(usual, plain), thresholds.min_ratio)
    }
    if len(by_peers) < thresholds.min_runs:
        by_peers = {}
    by_plain = {
        run: start
        for run, start in shared.items()
        if plain and run not in by_peers and exceeds(start.tokens, plain, thresholds.plain_ratio)
    }
    worktree = _worktree_tokens(list(shared.values()), thresholds.min_runs)
    if by_peers:
        yield from _measured(by_peers, light, usual, worktree)
    if len(by_peers) + len(by_plain) >= thresholds.min_runs:
        yield from _measured(by_plain, [], plain, worktree)


def _measured(
    heavy: Mapping[int, Start], light: Sequence[Start], usual: int, worktree: int
) -> Iterator[tuple[int, Facts]]:
    heavy_people = {start.person for start in heavy.values()} - {0}
    light_people = {start.person for start in light} - heavy_people - {0}
    basis = Basis.PLAIN
    if light:
        have_grown = not light_people and max(s.at for s in light) < min(s.at for s in heavy.values())
        basis = Basis.BEFORE if have_grown else Basis.OTHERS
    yardstick = Yardstick(basis, usual, len(heavy_people), len(light_people), worktree)
    usual_parts = usual_sizes([start.parts for start in light[-_LATEST_RUNS:]])
    for run, start in heavy.items():
        parts = dict(Counter(start.parts) - usual_parts)
        facts = start.agent, start.tokenizer, start.at, start.tokens, start.calls
        yield run, Facts(*facts, parts, start.calls_mcp, yardstick)


def usual_sizes(runs: Sequence[Mapping[str, int]]) -> Counter[str]:
    """Give the median size of each part in these runs."""
    names = sorted({name for parts in runs for name in parts})
    return +Counter({name: _rounded(median(parts.get(name, 0) for parts in runs)) for name in names})


def _worktree_tokens(starts: Sequence[Start], min_runs: int) -> int:
    """Measure what a worktree inside the repository adds, for the person who shows it most."""
    sizes: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for start in starts:
        sizes[start.person][start.in_worktree].append(start.tokens)
    added = (
        median(inside[-_LATEST_RUNS:]) - median(outside[-_LATEST_RUNS:])
        for outside, inside in sizes.values()
        if min(len(outside), len(inside)) >= min_runs
    )
    return _rounded(most) if (most := max(added, default=0)) >= _WORKTREE_TOKENS else 0


def _rounded(tokens: float) -> int:
    return int(round(tokens, -3))
