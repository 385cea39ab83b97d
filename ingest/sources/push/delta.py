"""The part of a run that a server does not have yet. The store merges copies by their steps' keys."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

import msgspec
import xxhash
from msgspec import Struct
from msgspec.structs import replace

from ingest.sources.following.growth import Growth
from ingest.trace import ModelCall, Run, Step
from ingest.trace.limits import MB
from ingest.trace.reading import FIRST_VERSIONS

Item = TypeVar("Item", Step, ModelCall)

PART_BYTES = 32 * MB  # a longer run goes in parts, well below the limit of a line


class Marks(Struct, array_like=True):
    """Hashes of a run as it was sent."""

    heading: int
    steps: list[int]
    calls: list[int]
    versions: tuple[int, int] = FIRST_VERSIONS  # of the reader and the redaction rules


def mark(value: object) -> int:
    return xxhash.xxh3_64_intdigest(msgspec.json.encode(value))


def marks_of(run: Run, versions: tuple[int, int] = FIRST_VERSIONS) -> Marks:
    heading = mark(replace(run, steps=[], calls=[]))
    return Marks(heading, [*map(mark, run.steps)], [*map(mark, run.calls)], versions)


def delta(run: Run, now: Marks, sent: Marks | None) -> Run | None:
    """Give what must be sent of a run, which is all of it if another version read it before."""
    if now == sent:
        return None
    if sent is None or not can_go_in_part(run, now, sent):
        return run
    return replace(
        run,
        steps=_changed(run.steps, now.steps, sent.steps),
        calls=_changed(run.calls, now.calls, sent.calls),
    )


def can_go_in_part(run: Run, now: Marks, sent: Marks, knows_size: bool = False) -> bool:
    """Tell whether a run's changes are enough. A server that `knows_size` weighs a part as the whole copy."""
    if now.versions != sent.versions:
        return False
    if run.label:  # the store needs all its steps to tell which conversation it is
        return False
    # Only a copy that has a run's first step is believed about what came before it.
    if now.calls[:1] != sent.calls[:1]:
        return False
    if knows_size:
        estimated = filter(attrgetter("estimated"), run.calls)
        return not any(call.is_sum for call in estimated)  # which a part might displace
    # Of two titles, or two estimates, the store believes the longer copy's. So that copy must be this one.
    return now.heading == sent.heading and not any(call.estimated for call in run.calls)


def marks_after(sent: Marks, growth: Growth, news: Run) -> Marks:
    """Give the marks of a run that has grown, hashing only its `news` as they are sent."""
    told, (steps, calls) = marks_of(news, growth.reading.versions), growth.neighbourhood()
    told.steps = _placed(sent.steps, len(growth.run.steps), steps, told.steps)
    told.calls = _placed(sent.calls, len(growth.run.calls), calls, told.calls)
    return told


def _placed(sent: list[int], size: int, numbers: Sequence[int], marks: Sequence[int]) -> list[int]:
    placed = sent[:size]
    placed += [0] * (size - len(placed))
    for number, each in zip(numbers, marks, strict=True):
        placed[number] = each
    return placed


def _changed(items: Sequence[Item], now: Sequence[int], sent: Sequence[int]) -> list[Item]:
    """Pick what is new or changed, with its neighbours, which tell the store where it goes."""
    known = set(sent)
    return [item for i, item in enumerate(items) if not known.issuperset(now[max(i - 1, 0) : i + 2])]


def parts(run: Run) -> Iterator[Run]:
    """Cut a long run into parts. Each begins with the last step of the one before.

    A labelled run stays whole, as its keys could not place a part.
    """
    start = size = 0
    for end, step in enumerate([] if run.label else run.steps):
        size += len(msgspec.json.encode(step))
        if size > PART_BYTES and end > start:
            yield replace(run, steps=run.steps[start : end + 1], calls=[] if start else run.calls)
            start, size = end, 0
    yield replace(run, steps=run.steps[start:], calls=[] if start else run.calls)
