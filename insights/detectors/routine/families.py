"""Gather the reorderings, parts and near variants of the same chores into one routine."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from insights.detectors.routine.chance import LONGEST, Shapes
from insights.detectors.routine.chores import Chore, Role
from insights.detectors.routine.savings import saved, takes_calls
from insights.detectors.routine.sequences import (
    SHORTEST,
    Candidate,
    Row,
    Sighting,
    candidates,
    commands,
    rows,
    runs_of,
)
from insights.detectors.routine.surroundings import LATEST, Side, surroundings
from insights.detectors.routine.vocabulary import CHECKS, is_inquiry, job

# Chores that do this many of a routine's jobs are that routine again.
_SHARED_JOBS = 2


class Pass(NamedTuple):
    run: int
    chores: Sequence[Chore]  # with the looks between them
    steps: Sequence[Chore]  # those of `chores` that are the routine
    usual: bool
    before: Side
    after: Side


class Routine(NamedTuple):
    subject: str
    passes: list[Pass]


def routines(stretches: Mapping[int, Sequence[Sequence[Chore]]], min_runs: int) -> Iterator[Routine]:
    """Choose the routines, those in most runs first. No step is in two of them."""
    every = list(rows(stretches))
    holding = defaultdict(list)
    for number, row in enumerate(every):
        for shape in set(row.shapes):
            holding[shape].append(number)
    found = candidates(every, min_runs)
    taken: set[tuple[int, int]] = set()
    chosen: list[tuple[frozenset[str], set[str]]] = []  # the jobs and programs of each
    for candidate in found:
        shapes = candidate.sightings[0].shapes
        jobs, programs = _jobs(shapes), _programs(shapes)
        if any(len(jobs & done) >= _SHARED_JOBS and programs & used for done, used in chosen):
            continue
        if runs_of(each for each in candidate.sightings if taken.isdisjoint(_steps(each))) < min_runs:
            continue
        own = set(commands(shapes))
        for other in found if jobs <= CHECKS else ():
            theirs = other.sightings[0].shapes
            if _jobs(theirs) <= CHECKS and not own.isdisjoint(commands(theirs)):
                programs |= _programs(theirs)
        members = {shape for shape in holding if _jobs((shape,)) <= jobs and _programs([shape]) <= programs}
        near = [every[number] for number in sorted({number for each in members for number in holding[each]})]
        sightings = _sightings(near, candidate, members, taken)
        if routine := _routine(sightings, jobs, min_runs):
            chosen.append((jobs, programs))
            taken.update(step for each in sightings for step in _steps(each))
            for run, *_, before, after in routine.passes:  # or the rest of a long routine would be another
                around = chain(*before, *after)
                taken.update((run, chore.moves[0].index) for chore in around)
            yield routine


@lru_cache(maxsize=4096)
def _jobs(shapes: Shapes) -> frozenset[str]:
    return frozenset(map(job, commands(shapes)))


def _programs(shapes: Sequence[str]) -> set[str]:
    return {command.partition(" ")[0] for command in commands(shapes)}


def _steps(sighting: Sighting) -> set[tuple[int, int]]:
    return {(sighting.row.run, chore.moves[0].index) for chore in sighting.chores}


def _sightings(
    near: Sequence[Row], candidate: Candidate, members: set[str], taken: set[tuple[int, int]]
) -> list[Sighting]:
    """Find each time that two or more of a routine's chores were done together.

    Those that are only a part of it count if the chores are more often done together than alone.
    """

    def belongs(run: int, chore: Chore) -> bool:
        return chore.shape in members and (run, chore.moves[0].index) not in taken and candidate.admits(chore)

    shapes = candidate.sightings[0].shapes
    jobs, most = _jobs(shapes), Counter(shapes)
    whole, parts, alone = [], [], 0
    for each in (each for row in near for each in _cut(row, belongs, most)):
        if len(set(each.shapes)) == 1:
            alone += 1
        elif _jobs(each.shapes) == jobs:
            whole.append(each)
        else:
            parts.append(each)
    return whole + parts if sum(len(each.shapes) for each in parts) >= alone else whole


def _cut(row: Row, belongs: Callable[[int, Chore], bool], most: Counter[str]) -> Iterator[Sighting]:
    """Cut a row at each chore of another sort, and where a chore comes round again."""
    start = 0
    for at, (place, shape) in enumerate(zip(row.places, row.shapes, strict=True)):
        inside = belongs(row.run, row.stretch[place])
        again = row.shapes[start:at].count(shape) >= max(most[shape], 1)
        if not inside or again or at - start == LONGEST:
            if at > start:
                yield Sighting(row, start, at)
            start = at if inside else at + 1
    if start < len(row.shapes):
        yield Sighting(row, start, len(row.shapes))


def _routine(sightings: Sequence[Sighting], jobs: frozenset[str], min_runs: int) -> Routine | None:
    """Pick the usual order: the commonest of the latest that do all the jobs, however grouped.

    The oldest pass that does them all names the routine, since later runs cannot change which that is.
    """
    orders = defaultdict(list)
    whole = [each for each in sightings if _is_whole(each, jobs)]
    for each in whole:
        orders[each.shapes].append(each)
    # Asking is the agent's own business, unless the next question did not wait for the last answer.
    worth = saved if all(map(is_inquiry, jobs)) else takes_calls
    if runs_of(whole) < min_runs or not any(worth(each.chores) for each in whole):
        return None
    order = _usual(orders, whole[-LATEST:])
    forms = Counter(_form(each.chores) for each in orders[order])
    form = min(forms, key=lambda each: (-forms[each], each))
    if len(commands(order)) >= SHORTEST and (len(forms) > 1 or len(form) > LONGEST):
        form = order  # the looks between the steps vary, so they are no part of it
    passes = []
    around = iter(surroundings(whole, min_runs))
    for each in sightings:
        chores = each.chores
        sides = next(around) if _is_whole(each, jobs) else (Side(), Side())
        if _form(chores) == form:
            passes.append(Pass(each.row.run, chores, chores, True, *sides))
        elif _is_whole(each, jobs) or _is_a_part(each):
            chores = chores[chores[0].role is Role.LOOK :]
            steps = [chore for chore in chores if chore.role is not Role.LOOK]
            passes.append(Pass(each.row.run, chores, steps, each.shapes == form, *sides))
    oldest = min(whole, key=lambda each: len(commands(each.shapes)) < SHORTEST)
    return Routine(" → ".join(_form(oldest.chores)), passes)


def _is_whole(sighting: Sighting, jobs: frozenset[str]) -> bool:
    return _jobs(sighting.shapes) == jobs and len(commands(_form(sighting.chores))) >= SHORTEST


def _is_a_part(sighting: Sighting) -> bool:
    """Whether fewer steps are still the routine, and not one check that is gone over until it passes."""
    done = commands(sighting.shapes)
    work = [chore for chore in sighting.chores if chore.role is Role.WORK]
    goes_over = any(move.led_by == one.index for chore in work for one, move in pairwise(chore.moves))
    is_straight = len(set(done)) == len(done) and not goes_over
    return is_straight and len(_jobs(sighting.shapes)) >= _SHARED_JOBS and bool(saved(sighting.chores))


def _usual(orders: Mapping[Shapes, Sequence[Sighting]], latest: Sequence[Sighting]) -> Shapes:
    """Choose the commands that most of the latest runs gave, and then their commonest grouping."""
    runs = Counter(done for done, _ in {(commands(each.shapes), each.row.run) for each in latest})
    full = [each for each in orders if len(commands(each)) >= SHORTEST] or list(orders)
    return min(full, key=lambda each: (-runs[commands(each)], -runs_of(orders[each]), each))


def _form(chores: Sequence[Chore]) -> Shapes:
    return tuple(chore.shape for chore in chores)
