"""Patterns that are compiled at their first use.

Compiling all of ours takes a tenth of a second, and most commands need few. The hook imports this, so it
does without `typing`.
"""

import re


class Lazy:
    """Stands in for a compiled pattern. Each method is looked up on the real one once, and then kept."""

    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)
        return found


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """Make a pattern as `re.compile` does. Use its methods: the functions of `re` do not take it."""
    return Lazy(source, flags)  # type: ignore[return-value]
