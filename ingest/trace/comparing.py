"""Find where two versions of a run part, and copy one from there on."""

from collections.abc import Sequence
from itertools import compress, count
from operator import ne

from msgspec.structs import replace

from ingest.trace import Run


def common_start(one: Sequence[object], other: Sequence[object]) -> int:
    """Count the first items that are equal in both. It is quick where they are the same objects."""
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))


def copy_from(run: Run, step: int = 0, call: int = 0) -> Run:
    """Copy a run from these numbers on, so that the fields of its steps and model calls can be set."""
    return replace(run, steps=[*map(replace, run.steps[step:])], calls=[*map(replace, run.calls[call:])])
