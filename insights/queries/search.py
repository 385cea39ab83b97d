"""Search the runs that a viewer may open, a page at a time."""

from collections.abc import Iterable
from typing import NamedTuple

from ingest.search.passages import Hit
from ingest.search.query import Query
from ingest.store.search.candidates import Candidates
from ingest.store.search.checking import Checked, check
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.runs import run_ids

RELEVANCE = "relevance"  # an order, beside `runs.ORDERS`
# The work that one request may spend on text which proves not to match, for each result that it asks for.
# It then stops, and says where to go on. For a page, that is about a tenth of a second.
_MOST_IN_VAIN = 400_000
_PAGE = 50  # a request for fewer results may work as long as one for this many


class Position(NamedTuple):
    """Where a page of results begins."""

    offset: int = 0  # the results to pass over
    start: int = 0  # the runs that earlier requests have checked, of those that the index names


class Results(NamedTuple):
    hits: dict[int, Hit | None]  # by the ids of the page's runs, in order
    following: Position | None
    total: int | None  # if it is known without reading more runs
    unchecked: int = 0  # later runs that may match
    is_widened: bool = False  # no run had the query's words, so it looked inside words


def search(
    chosen: Filter,
    viewer: Viewer,
    query: Query,
    most: int,
    order: str = RELEVANCE,
    ascending: bool = False,
    position: Position = Position(),  # noqa: B008  # it is a tuple
) -> Results:
    """Find the runs that have all of a query, which must have a needle. Of equals, the newest is first.

    If none has its words, they are looked for inside other words.
    """
    by = ("date", False) if order == RELEVANCE else (order, ascending)

    def select(among: list[int]) -> list[int]:
        return list(run_ids(chosen, viewer, *by, among=among))

    candidates, widened = Candidates(query, select), query.inside_words()
    is_widened = not candidates.runs and any(
        new.inner != old.inner for new, old in zip(widened.needles, query.needles, strict=True)
    )
    if is_widened:
        query, candidates = widened, Candidates(widened, select)
    runs = candidates.runs
    if order == RELEVANCE:
        if query.together:
            candidates.try_together(candidates.by_score())
        runs = candidates.by_score()[:: -1 if ascending else 1]
    else:
        candidates.try_together(runs[position.start + position.offset :])

    if all(needle.is_certain for needle in query.needles):
        stop = position.offset + most
        found = list(check(runs[position.offset : stop], query, candidates))
        results = Results({}, Position(stop) if stop < len(runs) else None, len(runs))
    else:
        checked = check(runs[position.start :], query, candidates)
        found, results = _fill_page(checked, len(runs), position, most)
    if order == RELEVANCE:  # the index could only tell that they may be in a row
        found.sort(key=lambda each: each.together, reverse=not ascending)
    return results._replace(hits={each.run: each.hit for each in found}, is_widened=is_widened)


def _fill_page(
    checked: Iterable[Checked], count: int, position: Position, most: int
) -> tuple[list[Checked], Results]:
    """Check runs until the page is full or too much was in vain. `count` is that of all the candidates."""
    offset, start = position
    found: list[Checked] = []
    in_vain = 0
    for place, each in enumerate(checked, start):
        if each.matches:
            if len(found) == offset + most:
                return found[offset:], Results({}, Position(0, place), None, count - place)
            found.append(each)
        in_vain += each.in_vain
        if in_vain > _MOST_IN_VAIN * max(offset + most, _PAGE) and (left := count - place - 1):
            return found[offset:], Results({}, Position(max(offset - len(found), 0), place + 1), None, left)
    return found[offset:], Results({}, None, None if start else len(found))


def count_unindexed(chosen: Filter, viewer: Viewer) -> int:
    """Count the runs that a search would miss, since they have yet to be indexed."""
    return visible.unindexed(chosen, viewer).count()
