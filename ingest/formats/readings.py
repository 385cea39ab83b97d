"""Read a file, and say which versions read it, so that a newer reading can replace this one."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec.structs import replace

from ingest import redact
from ingest.formats import SOURCES
from ingest.formats.shared.cuts import safe_title
from ingest.formats.shared.source import Source
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import hash_of
from ingest.trace import Piece, Run
from ingest.trace.reading import Reading, interval_of, times_in

# It is added to every source's version. Raise it when shared code changes what most of them give.
SHARED_VERSION = 2


def current(name: str) -> Reading:
    """Give the reading that the source of this name makes today."""
    return Reading(name, SOURCES[name].version + SHARED_VERSION, redact.VERSION)


def of_whole(name: str, run: Run, log_times: Iterable[float] = ()) -> Reading:
    """Give today's reading of a run that was read without a gap, from a log that also had these times."""
    return replace(current(name), covers=interval_of([*times_in(run), *log_times]))


def versions_for(name: str) -> str:
    """Give a text that changes when a file that this source read must be read again.

    For a file that was skipped, `name` is "". Any change to any source may make that one readable.
    """
    if name not in SOURCES:
        return hash_of([current(each) for each in SOURCES])
    return ".".join(map(str, current(name).versions))


def read(source: Source, file: TraceFile) -> Iterator[tuple[Run | Piece, Reading]]:
    """Give each run and piece of a file, with the reading that made it."""
    items, reading = source.read(file), current(source.name)
    # These are given at once, since the reader may go on to refuse the file.
    while isinstance(first := next(items, None), Run) and first.withdrawn:
        yield first, file.relayed.reading if file.relayed else reading
    if first is None:
        return
    # A log has been read to its end by now, so its runs are in memory already.
    at_hand = [first, *items] if file.interval else [first]
    main = main_run(at_hand)
    for item in chain(at_hand, items):
        if isinstance(item, Run) and item.title:
            item.title = safe_title(item.title)
        if file.relayed:
            yield item, file.relayed.reading
        elif isinstance(item, Piece) or item.source_id in file.excerpts:
            yield item, reading
        else:
            yield item, of_whole(source.name, item, file.interval if item is main else ())


def main_run(items: Iterable[Run | Piece]) -> Run | None:
    """Find the run that a log is about, if it holds just one and that one's subagents."""
    runs = [item for item in items if isinstance(item, Run)]
    ids = {run.source_id for run in runs}
    outermost = [run for run in runs if run.parent_id not in ids]
    return outermost[0] if len(outermost) == 1 else None
