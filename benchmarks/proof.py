"""Measure how often a setting is said to have worked: when nothing changed, and when it saved.

    python -m benchmarks.proof [TRIALS]

It runs on made-up runs, and on the projects of the store in WHEELSPIN_HOME that have enough.
"""

import math
import os
import random
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from insights.proving import costs
from insights.proving.force import Force, force_of, keeps_to, largest_prefix, start_of
from insights.replay.bills import Bill
from insights.replay.changes import Changes
from tests.insights.proving import samples

SETTINGS = {
    "compaction": Changes(compact_at=100_000),
    "cache": Changes(cache_ttl="1h"),
    "output": Changes(output_limit=2500),
    "prefix": Changes(trim_prefix=5000),
}
BEFORE, WATCHED, FEWEST = 40, 60, 60  # runs


class Unit(NamedTuple):
    work: costs.Work
    sign: bool | None


Split = tuple[Sequence[Unit], Sequence[Unit]]


def ever_saved(before: Sequence[Unit], after: Sequence[Unit], saving: float = 0, whole: bool = False) -> bool:
    """Whether the interval excludes zero after any run. With `whole`, the setting must be seen in force."""
    if whole and (start := start_of([each.sign for each in before])):
        before, after = before[:start], [*before[start:], *after]
    table, cut = costs.table_of([each.work for each in (*before, *after)]), len(before)
    table[1, cut:] *= 1 - saving
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = costs.log_ratio(table[:, :cut].sum(axis=1, keepdims=True), table[:, cut:].cumsum(axis=1))
    for end in np.flatnonzero(ratios < -costs.DRIFT) + 1:  # at other looks, even the narrowest holds zero
        if whole and force_of(_signs(before), _signs(after[:end]))[0] is not Force.IN_FORCE:
            continue
        if (measured := costs.measure(table[:, : cut + end], cut)) and measured.low > 0:
            return True
    return False


def _signs(units: Sequence[Unit]) -> list[bool]:
    return [each.sign for each in units if each.sign is not None]


def shuffles(units: Sequence[Unit], trials: int, lean: int = 0) -> Iterator[Split]:
    """Split runs at random. With a `lean` of 1 the longer runs tend to come later, and with -1 earlier."""
    chance = random.Random(1)
    for _ in range(trials):
        drawn = chance.sample(units, min(len(units), BEFORE + WATCHED))
        drawn.sort(key=lambda each: lean * math.log1p(_calls(each)) + chance.gauss(0, 2))
        cut = len(drawn) * BEFORE // (BEFORE + WATCHED)
        yield drawn[:cut], chance.sample(drawn[cut:], len(drawn) - cut)


def _calls(unit: Unit) -> float:
    return sum(calls for calls, _ in unit.work.values())


def report(name: str, bills: Sequence[Bill], trials: int) -> None:
    rates = costs.usual_rates(bills)
    for setting, changes in SETTINGS.items():
        prefix = largest_prefix(bills, changes)
        every = (Unit(costs.work_of(b, [changes], rates), keeps_to(b, changes, prefix)) for b in bills)
        units = [each for each in every if each.work]
        points = range(costs.FEWEST_RUNS, len(units) - costs.FEWEST_RUNS, max(len(units) // trials, 1))
        cuts = [(units[max(cut - 200, 0) : cut], units[cut : cut + WATCHED]) for cut in points]
        mixed = list(shuffles(units, trials))
        leaning = [each for lean in (1, -1) for each in shuffles(units, trials // 2, lean)]
        results = {
            "cuts": [ever_saved(*each) for each in cuts],
            "cuts, whole verdict": [ever_saved(*each, whole=True) for each in cuts],
            "shuffles": [ever_saved(*each) for each in mixed],
            "other lengths": [ever_saved(*each) for each in leaning],
            **{f"saving {part:.0%}": [ever_saved(*each, part) for each in mixed] for part in (0.15, 0.3)},
        }
        figures = "; ".join(f"{label} {sum(said)}/{len(said)}" for label, said in results.items())
        print(f"{name}, {setting}: {figures}", flush=True)


def stored() -> Iterator[tuple[str, list[Bill]]]:
    """Give each project's main conversations, oldest first."""
    from insights.upkeep.startup import open_store

    open_store()
    from ingest.models import Project
    from insights.pipeline.histories import history_of

    for project in Project.objects.order_by("name"):
        if len(bills := list(history_of(project.runs.filter(parent_key="")).bills.values())) >= FEWEST:
            yield project.name, bills


def main(trials: int) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "insights.site.settings")
    for name, bills in stored():
        report(name, bills, trials)
    chance = random.Random(1)
    report("made up", [samples.bill(chance) for _ in range(3000)], trials)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
