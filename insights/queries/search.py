"""Search the runs that a viewer may open, a page at a time."""

from typing import NamedTuple

from ingest.search.passages import Hit
from ingest.search.query import Query
from ingest.store.search.candidates import Candidates
from ingest.store.search.checking import readers
from ingest.store.search.ranking import Ranking
from insights.accounts.access import Viewer
from insights.queries import visible
from insights.queries.filters import Filter
from insights.queries.runs import run_ids

RELEVANCE = "relevance"  # an order, beside `runs.ORDERS`
# Matches beyond the page are counted only if that takes some hundredths of a second: if the index leaves
# so few runs undecided, and until so many bytes of them are read.
_MOST_UNDECIDED, _MOST_READ = 1000, 2_000_000
# The filters only tell that words may be in a row. Of so many first results, those that have that move up.
_REORDERED = 25


class Progress(NamedTuple):
    """How far a search has come. With it, a later page need not check the same runs again."""

    found: int
    checked: int


class Results(NamedTuple):
    hits: dict[int, Hit | None]  # by the ids of the page's runs, in order
    total: int  # more than the page's end if there is another page
    is_counted: bool  # else there may be more than `total`
    progress: Progress  # for that page


class _Match(NamedTuple):
    run: int
    hit: Hit | None
    is_in_a_row: bool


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
    ranking = Ranking(query, runs)
    candidates = Candidates(query, ranking)
    if order == RELEVANCE:
        runs = ranking.by_score()[:: -1 if ascending else 1]
    if order == RELEVANCE and not ascending and query.together and wanted.start < _REORDERED:
        matches, reached = _read(runs, candidates, range(max(wanted.stop, _REORDERED)), None)
        matches[:_REORDERED] = sorted(matches[:_REORDERED], key=lambda each: not each.is_in_a_row)
        matches = matches[wanted.start : wanted.stop]
    else:
        matches, reached = _read(runs, candidates, wanted, progress)
    more, is_counted = _count(runs[reached.checked :], candidates, _MOST_READ if counts else 0)
    return Results({each.run: each.hit for each in matches}, reached.found + more, is_counted, reached)


def _read(
    runs: list[int], candidates: Candidates, wanted: range, progress: Progress | None
) -> tuple[list[_Match], Progress]:
    """Give the `wanted` matches, and the progress at the next one or at the end."""
    found, start = progress if progress and progress.found <= wanted.start else (0, 0)
    matches: list[_Match] = []
    for reader in readers(runs[start:], candidates, wanted.stop - found + 1):
        if reader.matches(wants_hit=found in wanted):
            if found == wanted.stop:
                return matches, Progress(found, start + reader.place)
            if found in wanted:
                matches.append(_Match(reader.run, reader.hit(), reader.is_in_a_row))
            found += 1
    return matches, Progress(found, len(runs))


def _count(runs: list[int], candidates: Candidates, most_read: int) -> tuple[int, bool]:
    """Count the matches among runs of which the first is one, and tell whether that is all of them."""
    undecided = candidates.undecided(runs[1:])
    count = len(runs) - len(undecided)
    if undecided and (not most_read or len(undecided) > _MOST_UNDECIDED):
        return count, False
    for reader in readers(undecided, candidates):
        if most_read < 0:
            return count, False
        count += reader.matches(wants_hit=False)
        most_read -= reader.work
    return count, True


def count_unindexed(chosen: Filter, viewer: Viewer) -> int:
    """Count the runs that a search would miss, since they have yet to be indexed."""
    return visible.unindexed(chosen, viewer).count()
