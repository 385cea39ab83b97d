"""Make MinHash signatures with datasketch, without the second that it takes to import all of it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec

import numpy as np
from numpy.typing import NDArray

# Signatures are never stored. The scheme is named so that a new default of datasketch changes no group.
SCHEME = "affine32"


@contextmanager
def _modules_alone(package: str) -> Iterator[None]:
    """Let a package's modules be imported without its `__init__`. A later import of it starts afresh.

    A module that does need the `__init__` fails with an `ImportError`.
    """
    if package in sys.modules or (spec := find_spec(package)) is None:
        yield
        return
    sys.modules[package] = module_from_spec(spec)
    try:
        yield
    finally:
        for name in [name for name in [*sys.modules] if name.partition(".")[0] == package]:
            del sys.modules[name]


try:
    with _modules_alone("datasketch"):  # its `__init__` loads SciPy and Redis, for other classes
        from datasketch.minhash import MinHash
except ImportError:  # a later release is arranged otherwise
    from datasketch import MinHash


def signatures_of(sets: Iterable[list[int]], length: int) -> NDArray[np.uint64]:
    """Give a row of `length` hashes, of 32 bits each, for each set of numbers."""
    sketch, rows = MinHash(num_perm=length, hashfunc=int, scheme=SCHEME), []
    for numbers in sets:
        sketch.clear()  # a new one, or a copy, takes longer to make than to fill
        sketch.update_batch(numbers)
        rows.append(sketch.digest())
    return np.array(rows, np.uint64)
