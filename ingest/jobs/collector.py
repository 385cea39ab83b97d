"""Set Python's garbage collector for our kind of work."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_seldom() -> None:
    """Look for cycles less often. Modules and traces make millions of objects, and next to no cycles."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
