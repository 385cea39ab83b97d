"""Search the runs that a viewer may open, a page at a time."""

from typing import NamedTuple

from ingest.search.passages import Hit
from ingest.search.query import Query
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.runs import run_ids

RELEVANCE = "relevance"  # an order, beside `runs.ORDERS`
# The work that one request may spend on text which proves not to match, for each result that it asks for.
# It then stops, and says where to go on. For a page, that is about a tenth of a second.
_MOST_IN_VAIN = 500_000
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


def search(
    chosen: Filter,
    viewer: Viewer,
    query: Query,
    most: int,
    order: str = RELEVANCE,
    ascending: bool = False,
    position: Position = Position(),  # noqa: B008  # it is a tuple
) -> Results:
    """Find the runs that have all of a query, which must have a needle. Of equals, the newest is first."""
    from ingest.store.search.candidates import Candidates  # they load NumPy, which other pages do without
    from ingest.store.search.checking import check

    candidates = Candidates(query)
    by = ("date", False) if order == RELEVANCE else (order, ascending)
    runs = [run for run in run_ids(chosen, viewer, *by, among=candidates.runs) if run in candidates.runs]
    if order == RELEVANCE:
        candidates.try_together(candidates.by_score(runs))
        runs = candidates.by_score(runs)[:: -1 if ascending else 1]
    else:
        candidates.try_together(runs[position.start + position.offset :])

    offset, start = position
    if all(needle.is_certain for needle in query.needles):
        stop = offset + most
        hits = {each.run: each.hit for each in check(runs[offset:stop], query, candidates)}
        return Results(hits, Position(stop) if stop < len(runs) else None, len(runs))

    hits, matches, in_vain = {}, 0, 0
    for place, each in enumerate(check(runs[start:], query, candidates), start):
        if each.matches and len(hits) == most:
            return Results(hits, Position(0, place), None, len(runs) - place)
        if each.matches and matches >= offset:
            hits[each.run] = each.hit
        matches += each.matches
        in_vain += each.in_vain
        if in_vain > _MOST_IN_VAIN * max(offset + most, _PAGE) and (left := len(runs) - place - 1):
            return Results(hits, Position(max(offset - matches, 0), place + 1), None, left)
    return Results(hits, None, None if start else matches)


def count_unindexed(chosen: Filter, viewer: Viewer) -> int:
    """Count the runs that a search would miss, since they have yet to be indexed."""
    return visible.unindexed(chosen, viewer).count()
