"""Find the sequences of chores that several runs share, and keep one of each family."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from insights.detectors.routines.chores import Chore, Role
from insights.detectors.routines.vocabulary import is_general, tasks

SHORTEST = 3
LONGEST = 6
# With fewer different things to do, a script is no shorter than `a && b`.
MIN_TASKS = 3

# With fewer programs that tell what the steps are for, their arguments must agree too.
MIN_TELLING = 2

# To edit a changelog or a manifest is a task of a routine. To edit code is the work itself.
_UPKEEP = re.compile(r"(?:\.(?:md|rst|txt|json|toml|ya?ml|xml|cfg|ini|properties|plist)|[ /][A-Z]+)$")
_NUMBER = re.compile(r"\d+")

Shapes = tuple[str, ...]


class Sighting(NamedTuple):
    run: int
    stretch: Sequence[Chore]
    start: int


class Routine(NamedTuple):
    shapes: Shapes
    performances: list[tuple[int, Sequence[Chore]]]  # each with its run


def saved(chores: Sequence[Chore]) -> list[int]:
    """The steps whose model calls a script would spare. An edit takes one, as does starting the script."""
    needed = {move.call for chore in chores if chore.role is Role.EDIT for move in chore.moves}
    spared = []
    for edits, group in groupby(chores, lambda chore: chore.role is Role.EDIT):
        if not edits:
            first, *rest = (move for chore in group for move in chore.moves)
            needed.add(first.call)
            spared += [move.index for move in rest if move.call is None or move.call not in needed]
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
            steps = {(run, chore.moves[0].index) for chore in chores}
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
            if length + 1 >= SHORTEST and (worthy := _worth_a_script(grown, length + 1, min_runs)):
                yield (*shapes, shape), worthy
            if length + 1 < LONGEST:
                pending.append(((*shapes, shape), grown))


def _worth_a_script(sightings: list[Sighting], length: int, min_runs: int) -> list[Sighting]:
    """Those of one sequence's sightings that make a routine."""
    chores = sightings[0].stretch[sightings[0].start :][:length]
    work = {chore.shape for chore in chores if chore.role is Role.WORK}
    done = {task for shape in work for task in tasks(shape)}
    upkeep = any(chore.role is Role.EDIT and _UPKEEP.search(chore.shape) for chore in chores)
    if Role.LOOK in (chores[0].role, chores[-1].role) or len(work) < 2 or len(done) + upkeep < MIN_TASKS:
        return []
    if sum(not is_general(task) for task in done) >= MIN_TELLING:
        return sightings
    alike = defaultdict(list)
    for each in sightings:
        steps = each.stretch[each.start : each.start + length]
        alike[tuple(_NUMBER.sub("0", step.moves[0].text) for step in steps)].append(each)
    runs, texts = max((len({each.run for each in group}), texts) for texts, group in alike.items())
    return alike[texts] if runs >= min_runs else []
