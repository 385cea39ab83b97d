"""Find where two versions of a list part."""

from collections.abc import Sequence
from itertools import compress, count
from operator import ne


def common_start(one: Sequence[object], other: Sequence[object]) -> int:
    """Count the first items that are equal in both. It is quick where they are the same objects."""
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))
