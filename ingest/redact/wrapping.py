"""Text without its escapes and colours, and the way back from a place in it to the text as it came.

A quote keeps its backslashes, which tell a string's end from a quote inside it. Prefixes of lines stay too,
since no list of them could be whole: no rule counts on what a line starts with.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

from ingest.redact.patterns import Span, lazy

# What can hide a rule's cue.
DISGUISE = (
    r"\x1b|\^\[\[|\[[0-9][0-9;]*m|&(?:quot|apos|amp|gt|#0?3[49]|#x2[27]);"
    r"|\\(?:u00[0-3]|/|(?:x1[bB]|0?33|e)\[)"
)
# Colours, also as `cat -v` shows them or with the escape lost, and the entities of HTML. Each pattern starts
# with a fixed character, for which a search is many times faster.
_MARKUP = [
    lazy(source)
    for source in (
        rb"(\x1b\[[0-9;?]{0,40}[A-Za-z])",
        rb"(\^\[\[[0-9;?]{0,40}[A-Za-z])",
        rb"(\[[0-9][0-9;]{0,12}m)",
        rb"(&(?:quot|apos|amp|lt|gt|#0?3[49]|#x2[27]);)",
    )
]
_ESCAPE = lazy(rb"(\\\\{0,7}+(?:[nrt/]|u[0-9a-fA-F]{4}|(?:x1[bB]|0?33|e)(?=\[)))")
_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"/": b"/"}
_ENTITIES = {b"&amp;": b"&", b"&lt;": b"<", b"&gt;": b">", b"&quot;": b'"', b"&#34;": b'"', b"&#x22;": b'"'}


class Unwrapped:
    __slots__ = ("_layers", "data")

    def __init__(self, data: bytes, *, markup: bool = True) -> None:
        self.data = data
        self._layers: list[tuple[list[bytes], list[bytes]]] = []
        if b"\\" in data:
            self._replace(_ESCAPE, _unescaped)
        for pattern in _MARKUP if markup else ():
            self._replace(pattern, _shown)

    def original(self, spans: list[Span]) -> list[Span]:
        """Give the spans of the text as it came. Colours at a span's ends stay outside it."""
        for old, new in reversed(self._layers):
            was, now = ([0, *accumulate(map(len, parts))] for parts in (old, new))
            moved = []
            for start, end in spans:
                first, last = bisect_right(now, start) - 1, bisect_left(now, end)
                moved.append((was[first] + start - now[first], was[last] - (now[last] - end)))
            spans = moved
        return spans

    def _replace(self, pattern: re.Pattern[bytes], meaning: Callable[[bytes], bytes]) -> None:
        old = pattern.split(self.data)
        if len(old) > 1:
            new = old.copy()
            new[1::2] = map(meaning, old[1::2])
            self._layers.append((old, new))
            self.data = b"".join(new)


@lru_cache(maxsize=1024)
def _unescaped(escape: bytes) -> bytes:
    code = escape.lstrip(b"\\")
    if code.startswith(b"u"):
        number = int(code[1:], 16)
        # Such a quote is escaped like any other. The rules treat all that is not ASCII alike.
        return b'\\"' if number == ord('"') else bytes([min(number, 0xFF)])
    # An escape has 1, 2 or 4 backslashes, by how often it was escaped again. Any others stand for themselves.
    count = len(escape) - len(code)
    return b"\\" * (count & (count - 1)) + _LETTERS.get(code, b"\x1b")


@lru_cache(maxsize=1024)
def _shown(markup: bytes) -> bytes:
    return _ENTITIES.get(markup, b"'") if markup.startswith(b"&") else b""
