"""Set Python's garbage collector for our kind of work, and give freed memory back."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_LARGE_WORK_SECONDS = 1  # of processor time, beside which a collection costs little


def collect_seldom() -> None:
    """Look for cycles less often. Modules and traces make millions of objects, and next to no cycles."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def give_memory_back() -> None:
    """Shrink this process. The GNU C library would keep what a large run took, for as long as it lives."""
    import ctypes

    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def shrinking_after_large_work() -> Iterator[None]:
    started = time.thread_time()
    yield
    if time.thread_time() - started >= _LARGE_WORK_SECONDS:
        give_memory_back()
