"""Find the sequences of chores that several runs share, and keep one of each family."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from insights.detectors.routines.chores import Chore, Role, commands

SHORTEST = 3
LONGEST = 6
# With fewer different things to do, a script is no shorter than `a && b`.
MIN_TASKS = 3

Shapes = tuple[str, ...]


class Sighting(NamedTuple):
    run: int
    stretch: Sequence[Chore]
    start: int


class Routine(NamedTuple):
    shapes: Shapes
    performances: list[tuple[int, Sequence[Chore]]]  # each with its run


def is_routine(chores: Sequence[Chore]) -> bool:
    """Whether these steps, which a caller has seen recur, are worth a script."""
    if Role.LOOK in (chores[0].role, chores[-1].role):
        return False
    work = {chore.shape for chore in chores if chore.role is Role.WORK}
    tasks = {command for shape in work for command in commands(shape)}
    edits = any(chore.role is Role.EDIT for chore in chores)
    return len(work) > 1 and len(tasks) + edits >= MIN_TASKS


def saved(chores: Sequence[Chore]) -> list[int]:
    """The steps whose model calls a script would spare. An edit takes one, and so does starting the script."""
    needed = {chore.call for chore in chores if chore.role is Role.EDIT}
    spared, running = [], False
    for chore in chores:
        if chore.role is Role.EDIT:
            running = False
        elif not running:
            running = True
            needed.add(chore.call)
        elif chore.call is None or chore.call not in needed:
            spared.append(chore.index)
    return spared


def routines(stretches: Mapping[int, Sequence[Sequence[Chore]]], min_runs: int) -> Iterator[Routine]:
    """By runs, then length. No step is in two of them."""
    candidates = [
        (-len(runs := {each.run for each in sightings}), -len(shapes), shapes, runs, sightings)
        for shapes, sightings in _recurring(stretches, min_runs)
    ]
    triples: set[Shapes] = set()
    pairs: dict[Shapes, list[set[int]]] = defaultdict(list)
    taken: set[tuple[int, int]] = set()
    for _, _, shapes, runs, sightings in sorted(candidates, key=lambda candidate: candidate[:3]):
        own_triples = {shapes[start : start + SHORTEST] for start in range(len(shapes) - SHORTEST + 1)}
        if own_triples & triples or any(runs <= kept for pair in pairwise(shapes) for kept in pairs[pair]):
            continue
        performances: list[tuple[int, Sequence[Chore]]] = []
        held: set[tuple[int, int]] = set()
        for run, stretch, start in sightings:
            chores = stretch[start : start + len(shapes)]
            steps = {(run, chore.index) for chore in chores}
            if taken.isdisjoint(steps) and held.isdisjoint(steps):
                held |= steps
                performances.append((run, chores))
        if len({run for run, _ in performances}) >= min_runs and any(saved(each) for _, each in performances):
            taken |= held
            triples |= own_triples
            for pair in pairwise(shapes):
                pairs[pair].append(runs)
            yield Routine(shapes, performances)


def _recurring(
    stretches: Mapping[int, Sequence[Sequence[Chore]]], min_runs: int
) -> Iterator[tuple[Shapes, list[Sighting]]]:
    """Only a sequence that recurs is grown by a step, since no longer one can recur if it does not."""
    everywhere = [
        Sighting(run, stretch, start)
        for run, each in stretches.items()
        for stretch in each
        for start in range(len(stretch) - SHORTEST + 1)
        if stretch[start].role is not Role.LOOK
    ]
    pending: list[tuple[Shapes, list[Sighting]]] = [((), everywhere)]
    while pending:
        shapes, sightings = pending.pop()
        length = len(shapes)
        by_next = defaultdict(list)
        for sighting in sightings:
            if sighting.start + length < len(sighting.stretch):
                by_next[sighting.stretch[sighting.start + length].shape].append(sighting)
        for shape, grown in by_next.items():
            if len(grown) < min_runs or len({each.run for each in grown}) < min_runs:
                continue
            _, stretch, start = grown[0]
            if length + 1 >= SHORTEST and is_routine(stretch[start : start + length + 1]):
                yield (*shapes, shape), grown
            if length + 1 < LONGEST:
                pending.append(((*shapes, shape), grown))
