"""Keep the search index in step with the stored runs."""

from collections.abc import Iterator, Sequence

from django.db import connection

from ingest import models, trace
from ingest.models.runs import STEPS_PER_PACK
from ingest.search.entries import HEADING, Entry, entry_of_heading, entry_of_steps
from ingest.search.texts import CALL_FIELDS, Heading, heading_of
from ingest.store.database import batches, execute, insert, unpack, writing
from ingest.store.search.ids import ROW_BITS, block_of, entry_id

# Entries that may wait. Many at once enter the index for a third of the cost, and the last pack of a log that
# is being followed is replaced every second without touching the index at all.
_MOST_WAITING = 100
_LARGE_TERMS = 200_000  # characters. Such an entry does not wait, since every search would read it
_TERMS_IN_A_ROW = 450_000  # characters, of up to two bytes. PostgreSQL's tsvector holds a megabyte
_MOST_LONG_WORDS = 30_000  # characters. More are data, such as an image, and not worth a second copy
_PACKS_AT_ONCE = 20
_PAGES_AT_ONCE = 1000  # that one transaction merges


def add(run: int, entries: Sequence[Entry]) -> None:
    """Add entries for blocks that have none. Call it while `writing`."""
    rows = [
        (entry_id(run, entry.block) + number, run, len(entry.terms) < _LARGE_TERMS, terms, long_words)
        for entry in entries
        for long_words in [entry.long_words if len(entry.long_words) <= _MOST_LONG_WORDS else None]
        for number, terms in zip(range(1 << ROW_BITS), _in_rows(entry.terms), strict=False)
    ]
    insert(models.SearchEntry, ("id", "run_id", "waiting", "terms", "long_words"), rows)
    for model, column in ((models.PairFilter, "pairs"), (models.GramFilter, "grams")):
        filters = [(entry_id(run, entry.block), run, getattr(entry, column)) for entry in entries]
        insert(model, ("id", "run_id", column), filters)
    if execute("SELECT count(*) FROM ingest_searchentry WHERE waiting")[0][0] > _MOST_WAITING:
        execute("UPDATE ingest_searchentry SET waiting = FALSE WHERE waiting")


def remove(run: int, first_block: int = HEADING, last_block: int | None = None) -> None:
    """Remove a run's entries, or those from one block to another. Call it while `writing`."""
    end = entry_id(run + 1, HEADING) if last_block is None else entry_id(run, last_block + 1)
    for table in ("ingest_searchentry", "ingest_pairfilter", "ingest_gramfilter"):
        execute(f"DELETE FROM {table} WHERE id BETWEEN %s AND %s", entry_id(run, first_block), end - 1)


def make_again(run: int, block: int | None = None) -> None:
    """Remove a run's entries, or one block's, since its text has changed. The pipeline makes them anew."""
    remove(run, HEADING if block is None else block, block)
    execute("INSERT INTO ingest_unindexedrun (run_id) VALUES (%s) ON CONFLICT DO NOTHING", run)


def replace(run: int, entries: Sequence[Entry]) -> None:
    """Put entries in the place of those for the same blocks. Call it while `writing`."""
    for entry in entries:
        remove(run, entry.block, entry.block)
    add(run, entries)


def lacking(row: models.Run) -> list[Entry]:
    """Make the entries that a stored run lacks, and its heading's, reading a few packs at a time."""
    present = {
        block_of(each) for (each,) in execute("SELECT id FROM ingest_searchentry WHERE run_id = %s", row.id)
    }
    numbers = sorted({*row.packs.values_list("number", flat=True)} - present)
    made = [entry_of_heading(stored_heading(row))]
    for batch in batches(numbers, _PACKS_AT_ONCE):
        packs = row.packs.filter(number__in=batch).order_by("number").values_list("number", "data")
        for number, data in packs:
            steps = unpack(data, list[trace.Step])
            made.append(entry_of_steps(number, steps, stored_targets(row.id, number, len(steps)).values()))
    return made


def stored_targets(run: int, block: int, count: int) -> dict[int, str]:
    """Give the targets of a block's first steps, by their numbers and in order."""
    first = block * STEPS_PER_PACK
    sql = "SELECT number, target FROM ingest_step WHERE run_id = %s AND number BETWEEN %s AND %s"
    stored = execute(sql, run, first, first + count - 1)
    return dict.fromkeys(range(first, first + count), "") | dict(stored)


def stored_heading(row: models.Run) -> Heading:
    work = execute(
        f"SELECT DISTINCT {', '.join(CALL_FIELDS)} FROM ingest_modelcall WHERE run_id = %s", row.id
    )
    return heading_of(row, work)


def drop_removed_words() -> None:
    """Merge SQLite's index into one piece. Until then it keeps the words of entries that were removed."""
    if connection.vendor != "sqlite":
        return
    pages = -_PAGES_AT_ONCE  # a negative number begins a merge of everything, and a positive one goes on
    while _merge(pages):
        pages = _PAGES_AT_ONCE


def _merge(pages: int) -> bool:
    """Merge some pages of SQLite's index, and tell whether there were any."""
    with writing():
        [(before,)] = execute("SELECT total_changes()")
        execute("INSERT INTO ingest_searchindex (ingest_searchindex, rank) VALUES ('merge', %s)", pages)
        [(changes,)] = execute("SELECT total_changes() - %s", before)
    return bool(changes > 1)


def _in_rows(terms: str) -> Iterator[str]:
    start = 0
    while start < len(terms):
        stop = terms.rindex(" ", start, start + _TERMS_IN_A_ROW) + 1
        yield terms[start:stop]
        start = stop
