"""Search the runs that a viewer may open, a page at a time."""

from operator import itemgetter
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
_MOST_OPEN, _MOST_READ = 1000, 2_000_000
# The filters only tell that words may be in a row. Of so many first results, those that have that move up.
_REORDERED = 50


class Progress(NamedTuple):
    """How far a search has come. With it, a later page need not check the same runs again."""

    found: int = 0
    checked: int = 0


class Results(NamedTuple):
    hits: dict[int, Hit | None]  # by the ids of the page's runs, in order
    total: int  # more than the page's end if there is another page
    is_counted: bool  # else there may be more than `total`
    progress: Progress  # for that page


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
    is_reordered = order == RELEVANCE and not ascending and query.together and wanted.start < _REORDERED
    read = range(max(wanted.stop, _REORDERED)) if is_reordered else wanted
    start = progress if progress and progress.found <= read.start else Progress()
    still_open = len(runs) - candidates.sure

    found, following, work, is_counted = start.found, start, 0, True
    shown: list[tuple[bool, int, Hit | None]] = []
    for reader in readers(runs[start.checked :], query, candidates):
        if reader.matches(wants_hit=found in read):
            if found in read:
                shown.append((reader.is_in_a_row, reader.run, reader.hit()))
            elif found == read.stop:
                following = Progress(found, start.checked + reader.place)
            found += 1
        if found > read.stop:
            work += reader.work
            if not (counts and 0 < still_open <= _MOST_OPEN and work <= _MOST_READ):
                found, is_counted = max(found, candidates.sure), not still_open
                break
    if is_reordered:
        shown[:_REORDERED] = sorted(shown[:_REORDERED], key=itemgetter(0), reverse=True)
        shown = shown[wanted.start : wanted.stop]
    return Results({run: hit for _, run, hit in shown}, found, is_counted, following)


def count_unindexed(chosen: Filter, viewer: Viewer) -> int:
    """Count the runs that a search would miss, since they have yet to be indexed."""
    return visible.unindexed(chosen, viewer).count()
