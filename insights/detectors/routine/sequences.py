"""Find the chores that several runs do together, in one order or in any, and that are worth a script."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ingest.actions import Action
from ingest.lazy import lazy
from insights.detectors.routine.chance import LONGEST, Chance, Shapes
from insights.detectors.routine.chores import Chore, Role
from insights.detectors.routine.vocabulary import endpoint, is_general, is_inquiry, is_upkeep
from insights.timeline.tasks import is_check, is_query, tasks

SHORTEST = 3
# Three commands can be two calls: `git add . && git commit`, and then `git push`.
FEWEST_CALLS = 2
# With fewer different things to do, building and testing is just coding.
MIN_TASKS = 3
# With fewer programs that tell what the steps are for, their arguments must recur too.
MIN_TELLING = 2
# After more looks than this in a row, the agent has turned to something else.
MOST_LOOKS = 3

_NUMBER = lazy(r"\d+")


class Row(NamedTuple):
    """The chores of a stretch that follow each other with no edit of code, and only a few looks, between."""

    run: int
    stretch: Sequence[Chore]
    places: list[int]  # of each in the stretch
    shapes: Shapes

    def span(self, start: int, stop: int) -> Sequence[Chore]:
        """Give some of the chores with the looks between them. Two commands take a look before them too."""
        first, last = self.places[start], self.places[stop - 1]
        if first and last - first == 1 and len(commands(self.shapes[start:stop])) < SHORTEST:
            before = self.stretch[first - 1]
            first -= before.role is Role.LOOK and before.action is Action.RUN
        return self.stretch[first : last + 1]


class Sighting(NamedTuple):
    row: Row
    start: int
    stop: int

    @property
    def chores(self) -> Sequence[Chore]:
        return self.row.span(self.start, self.stop)

    @property
    def shapes(self) -> Shapes:
        return self.row.shapes[self.start : self.stop]


class Candidate(NamedTuple):
    sightings: list[Sighting]  # of the same chores, oldest first
    gists: dict[str, set[str]]  # for each shape whose name says too little, the only calls that count

    def admits(self, chore: Chore) -> bool:
        return chore.shape not in self.gists or _gist(chore) in self.gists[chore.shape]


def commands(shapes: Iterable[str]) -> Shapes:
    return tuple(part for shape in shapes for part in shape.split(" && "))


def runs_of(sightings: Iterable[Sighting]) -> int:
    return len({each.row.run for each in sightings})


def _gist(chore: Chore) -> str:
    """Give a chore's first call without its numbers. Of an inquiry, give what it asks and not its filters."""
    text = chore.moves[0].text
    if is_inquiry(chore.shape):
        text = endpoint(text) or text.partition(" |")[0]
    return _NUMBER.sub("0", text)


def rows(stretches: Mapping[int, Sequence[Sequence[Chore]]]) -> Iterator[Row]:
    for run, each in stretches.items():
        for stretch in each:
            groups: list[list[int]] = [[]]
            for place, chore in enumerate(stretch):
                is_code = chore.role is Role.EDIT and not is_upkeep(chore.shape)
                if groups[-1] and (is_code or place - groups[-1][-1] > MOST_LOOKS + 1):
                    groups.append([])
                if chore.role is not Role.LOOK and not is_code:
                    groups[-1].append(place)
            for places in filter(None, groups):
                yield Row(run, stretch, places, tuple(stretch[place].shape for place in places))


def candidates(every: Sequence[Row], min_runs: int) -> list[Candidate]:
    """List the sets of chores that recur beyond chance: those in most runs first, and then the longest."""
    chance = Chance(row.shapes for row in every)
    found = []
    for key, seen in _together(every, min_runs):
        if runs_of(sightings := _beyond(chance, seen)) >= min_runs:
            candidate = _worth_a_script(sightings, min_runs)
            if (runs := runs_of(candidate.sightings)) >= min_runs:
                found.append(((-runs, -len(commands(key)), key), candidate))
    return [candidate for _, candidate in sorted(found, key=lambda pair: pair[0])]


def _together(every: Sequence[Row], min_runs: int) -> Iterator[tuple[Shapes, list[Sighting]]]:
    """Find the sets of chores that follow each other, in whatever order, in enough runs."""
    runs = Counter(shape for _, shape in {(row.run, shape) for row in every for shape in row.shapes})
    together: dict[Shapes, list[Sighting]] = defaultdict(list)
    for row in every:
        first = 0
        for stop, shape in enumerate(row.shapes, 1):
            if runs[shape] < min_runs:
                first = stop
            for start in range(max(first, stop - LONGEST), stop - FEWEST_CALLS + 1):
                together[tuple(sorted(row.shapes[start:stop]))].append(Sighting(row, start, stop))
    return ((key, seen) for key, seen in together.items() if len(seen) >= min_runs)


def _beyond(chance: Chance, sightings: list[Sighting]) -> list[Sighting]:
    """Keep those sightings of some chores whose order chance does not explain."""
    orders = defaultdict(list)
    for each in sightings:
        orders[each.shapes].append(each)
    kept = chance.unexplained({order: runs_of(same) for order, same in orders.items()}, runs_of(sightings))
    return [each for each in sightings if each.shapes in kept] if kept else []


def _worth_a_script(sightings: list[Sighting], min_runs: int) -> Candidate:
    """Keep those sightings of some chores that make a routine."""
    forms = defaultdict(list)
    for each in sightings:
        # Where looks make up the number of steps, they must recur as well.
        short = len(commands(each.shapes)) < SHORTEST
        forms[tuple(chore.shape for chore in each.chores) if short else each.shapes].append(each)
    worthy = [
        each
        for form, same in forms.items()
        if (form == same[0].shapes or runs_of(same) >= min_runs) and _is_an_errand(form, same[0].chores)
        for each in same
    ]
    done = {task for task in commands(sightings[0].shapes) if not task.startswith("edit ")}
    if not worthy or sum(not is_general(task) and not is_inquiry(task) for task in done) >= MIN_TELLING:
        return Candidate(worthy, {})
    # Inquiries that lead up to the last step, such as for the number of a pull request, may be worded freely.
    [(last, _)] = Counter(each.shapes[-1] for each in worthy).most_common(1)
    runs: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for each in worthy:
        for chore in each.chores:
            if chore.role is Role.WORK and (chore.shape == last or not is_inquiry(chore.shape)):
                runs[chore.shape][_gist(chore)].update([each.row.run] if chore.moves[0].whole else [])
    gists = {shape: {text for text in seen if len(seen[text]) >= min_runs} for shape, seen in runs.items()}
    alike = Candidate([], gists)
    return Candidate([each for each in worthy if all(map(alike.admits, each.chores))], gists)


def _is_an_errand(form: Shapes, chores: Sequence[Chore]) -> bool:
    """Whether the steps are enough for a script, and more than coding or browsing."""
    work = [chore for chore in chores if chore.role is Role.WORK]
    if len(commands(form)) < SHORTEST or len({chore.shape for chore in work}) < 2 or _browses(chores):
        return False
    done = {task for chore in work for task in tasks(chore.shape)}
    edits = any(chore.role is Role.EDIT for chore in chores)
    if len(done) + edits >= MIN_TASKS:
        return True
    in_shell = all(chore.action is Action.RUN for chore in work)
    return in_shell and len(chores) <= SHORTEST + 1 and not edits and not all(map(is_check, done))


def _browses(chores: Sequence[Chore]) -> bool:
    """Whether named tools end in a search, or turn to a listing that owes nothing to the steps before it."""
    queries = [chore.action is Action.CALL and is_query(chore.shape) for chore in chores]
    unrelated = (
        query and chore.moves[0].text == "{}" for chore, query in zip(chores[1:], queries[1:], strict=True)
    )
    return queries[-1] or any(unrelated)
