"""Set Python's garbage collector for our kind of work, and give freed memory back."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_LARGE_WORK_SECONDS = 1  # of processor time, beside which a collection costs little
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # as malloc.h numbers them
_KEPT_BYTES = 32 << 20  # the largest block that the GNU C library will keep for use again


def collect_seldom() -> None:
    """Look for cycles less often. Modules and traces make millions of objects, and next to no cycles."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def keep_freed_memory() -> None:
    """Spare this process from asking the system for the same memory again with each run or page."""
    _tell_allocator("mallopt", _M_TRIM_THRESHOLD, 2 * _KEPT_BYTES)
    _tell_allocator("mallopt", _M_MMAP_THRESHOLD, _KEPT_BYTES)


def share_one_heap() -> None:
    """Let threads use what others have freed. Else each of a server's keeps room for its largest page."""
    _tell_allocator("mallopt", _M_ARENA_MAX, 1)


def collect_now() -> None:
    """Do the collection that Python would do next. The last page's cycles are few, but can hold megabytes.

    Left to pile up, they would swell a server, and then hold one page up for 50 ms.
    """
    (_, young, middle), (_, most_young, most_middle) = gc.get_count(), gc.get_threshold()
    gc.collect(2 if middle > most_middle else 1 if young > most_young else 0)


def give_memory_back() -> None:
    """Shrink this process. The GNU C library would keep what a large run took, for as long as it lives."""
    gc.collect()
    _tell_allocator("malloc_trim", 0)


def _tell_allocator(function: str, *arguments: int) -> None:
    import ctypes

    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)


@contextmanager
def shrinking_after_large_work() -> Iterator[None]:
    started = time.thread_time()
    yield
    if time.thread_time() - started >= _LARGE_WORK_SECONDS:
        give_memory_back()
