"""Search the runs that a viewer may open, a page at a time."""

from typing import NamedTuple

from ingest.search.passages import Hit
from ingest.search.query import Query
from ingest.store.search.candidates import Candidates
from ingest.store.search.checking import readers
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.runs import run_ids

RELEVANCE = "relevance"  # an order, beside `runs.ORDERS`
# After its page is full, a search goes on only to count, and only if that takes some hundredths of a second:
# with so few runs that the index leaves open, and until it has read so many bytes of them.
_MOST_OPEN, _MOST_READ = 1000, 4_000_000


class Progress(NamedTuple):
    """How far a search has come. With it, a later page need not check the same runs again."""

    found: int = 0
    checked: int = 0


class Results(NamedTuple):
    hits: dict[int, Hit | None]  # by the ids of the page's runs, in order
    following: Progress | None  # at the next result, if there is one
    total: int
    is_counted: bool = True  # else there may be more than `total`


def search(
    chosen: Filter,
    viewer: Viewer,
    query: Query,
    wanted: range,
    order: str = RELEVANCE,
    ascending: bool = False,
    progress: Progress | None = None,
    counts: bool = False,
) -> Results:
    """Find the `wanted` ones of the runs that have all of a query, which must have a needle.

    It reads as many runs as that takes, and if it `counts`, a few more. Of equals, the newest is first.
    """
    runs = list(run_ids(chosen, viewer, *(("date", False) if order == RELEVANCE else (order, ascending))))
    candidates = Candidates(query, runs)
    if order == RELEVANCE:
        runs = candidates.by_score()[:: -1 if ascending else 1]
    found, checked = progress if progress and progress.found <= wanted.start else Progress()
    still_open = len(runs) - candidates.sure
    hits, following, read = {}, None, 0
    for reader in readers(runs[checked:], query, candidates):
        if reader.matches(wants_hit=found in wanted):
            if found in wanted:
                hits[reader.run] = reader.hit()
            elif found == wanted.stop:
                following = Progress(found, checked + reader.place)
            found += 1
        if following:
            read += reader.work
            if not (counts and 0 < still_open <= _MOST_OPEN and read <= _MOST_READ):
                return Results(hits, following, max(found, candidates.sure), is_counted=not still_open)
    return Results(hits, following, found)


def count_unindexed(chosen: Filter, viewer: Viewer) -> int:
    """Count the runs that a search would miss, since they have yet to be indexed."""
    return visible.unindexed(chosen, viewer).count()
