"""Find the sequences of chores that several runs share, and keep one of each family."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ingest.actions import Action
from insights.detectors.routine.chores import Chore, Role
from insights.detectors.routine.vocabulary import is_general
from insights.timeline.tasks import is_check, is_query, tasks

SHORTEST = 3
# Three commands can be two calls: `git add . && git commit`, and then `git push`.
FEWEST_CALLS = 2
LONGEST = 6
# With fewer different things to do, building and testing is just coding.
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


def commands(shapes: Sequence[str]) -> Shapes:
    return tuple(part for shape in shapes for part in shape.split(" && "))


def saved(chores: Sequence[Chore]) -> list[int]:
    """List the steps whose model calls a script would spare. Each edit needs one, as does the script."""
    needed = {move.call for chore in chores if chore.role is Role.EDIT for move in chore.moves}
    spared = []
    for edits, group in groupby(chores, lambda chore: chore.role is Role.EDIT):
        if not edits:
            first, *rest = (move for chore in group for move in chore.moves)
            needed.add(first.call)
            spared += [move.index for move in rest if move.call is None or move.call not in needed]
    return spared


def routines(stretches: Mapping[int, Sequence[Sequence[Chore]]], min_runs: int) -> Iterator[Routine]:
    """Choose the routines: those in most runs first, and then the longest. No step is in two of them."""
    candidates = [
        (-len(runs := {each.run for each in sightings}), _rank(shapes), shapes, runs, sightings)
        for shapes, sightings in _recurring(stretches, min_runs)
    ]
    triples: set[Shapes] = set()
    pairs: dict[Shapes, list[set[int]]] = defaultdict(list)
    taken: set[tuple[int, int]] = set()
    for _, _, shapes, runs, sightings in sorted(candidates, key=lambda candidate: candidate[:3]):
        flat = commands(shapes)
        own_triples = {flat[start : start + SHORTEST] for start in range(len(flat) - SHORTEST + 1)}
        if own_triples & triples or any(runs <= kept for pair in pairwise(flat) for kept in pairs[pair]):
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
            for pair in pairwise(flat):
                pairs[pair].append(runs)
            yield Routine(shapes, performances)


def _rank(shapes: Shapes) -> tuple[bool, int]:
    """Sort the longest first, but put last those that open with a look such as `git status`."""
    return not tasks(shapes[0]), -len(shapes)


def _recurring(
    stretches: Mapping[int, Sequence[Sequence[Chore]]], min_runs: int
) -> Iterator[tuple[Shapes, list[Sighting]]]:
    """Find the sequences that recur and are worth a script.

    Only a sequence that recurs is grown by a step, since no longer one can recur if it does not.
    """
    everywhere = [
        Sighting(run, stretch, start)
        for run, each in stretches.items()
        for stretch in each
        for start in range(len(stretch) - FEWEST_CALLS + 1)
        if stretch[start].role is not Role.LOOK or stretch[start].action is Action.RUN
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
            enough = length + 1 >= FEWEST_CALLS and len(commands((*shapes, shape))) >= SHORTEST
            if enough and (worthy := _worth_a_script(grown, length + 1, min_runs)):
                yield (*shapes, shape), worthy
            if length + 1 < LONGEST:
                pending.append(((*shapes, shape), grown))


def _browses(chores: Sequence[Chore]) -> bool:
    """Whether named tools end in a search, or turn to a listing that owes nothing to the steps before it."""
    queries = [chore.action is Action.CALL and is_query(chore.shape) for chore in chores]
    unrelated = (
        query and chore.moves[0].text == "{}" for chore, query in zip(chores[1:], queries[1:], strict=True)
    )
    return queries[-1] or any(unrelated)


def _is_a_short_errand(chores: Sequence[Chore], done: set[str]) -> bool:
    """Whether a few shell commands and looks make a routine, being more than building and testing."""
    in_shell = all(chore.action is Action.RUN for chore in chores if chore.role is Role.WORK)
    if len(chores) > SHORTEST + 1:
        return False
    return in_shell and not all(map(is_check, done)) and all(chore.role is not Role.EDIT for chore in chores)


def _worth_a_script(sightings: list[Sighting], length: int, min_runs: int) -> list[Sighting]:
    """Keep those of one sequence's sightings that make a routine."""
    chores = sightings[0].stretch[sightings[0].start :][:length]
    work = {chore.shape for chore in chores if chore.role is Role.WORK}
    done = {task for shape in work for task in tasks(shape)}
    upkeep = any(chore.role is Role.EDIT and _UPKEEP.search(chore.shape) for chore in chores)
    if chores[-1].role is Role.LOOK or (chores[0].role is Role.LOOK and length > SHORTEST) or len(work) < 2:
        return []
    if _browses(chores) or (len(done) + upkeep < MIN_TASKS and not _is_a_short_errand(chores, done)):
        return []
    if sum(not is_general(task) for task in done) >= MIN_TELLING:
        return sightings
    alike = defaultdict(list)
    for each in sightings:
        steps = each.stretch[each.start : each.start + length]
        if all(step.moves[0].whole for step in steps):
            alike[tuple(_NUMBER.sub("0", step.moves[0].text) for step in steps)].append(each)
    counts = ((len({each.run for each in group}), texts) for texts, group in alike.items())
    runs, texts = max(counts, default=(0, ()))
    return alike[texts] if runs >= min_runs else []
