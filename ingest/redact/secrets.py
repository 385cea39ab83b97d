"""Where the secrets in a text are: every rule, applied to the text without its wrapping."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from ingest.redact import assignments, commands, connections, fields, private_keys, vendors
from ingest.redact.patterns import Span
from ingest.redact.wrapping import DISGUISE, Unwrapped

RULES = [
    rule
    for sort in (vendors, private_keys, assignments, fields, commands, connections)
    for rule in sort.RULES
]
_DISGUISED = len(RULES)


def find_secrets(data: bytes) -> list[Span]:
    """Find where the secrets are, in order. They may overlap."""
    if not (cued := _cues().Match(data)):
        return []
    plain = Unwrapped(data, markup=_DISGUISED in cued)
    if _DISGUISED in cued:
        cued = _cues().Match(plain.data) or []
    text = plain.data.decode("latin-1")  # a character for each byte
    spans = sorted(span for index in cued if index != _DISGUISED for span in _found(index, plain.data, text))
    return spans and plain.original(spans)


def _found(index: int, data: bytes, text: str) -> Iterator[Span]:
    position = 0
    while match := _place(index).search(data, position):
        start, position = match.span(match.lastindex or 0)
        for span in RULES[index].read(text, start, position):
            if span[0] < span[1]:
                yield span
                position = max(position, span[1])


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # bytes as they are: smaller automata than UTF-8's
    options.max_mem = 64 << 20
    return options


@cache
def _cues() -> Any:
    """Compile a set, which says in one pass which cues a text has, and whether any may be disguised."""
    every = re2.Set.SearchSet(_options())
    for pattern in [*(rule.cue or rule.place for rule in RULES), DISGUISE]:
        every.Add(pattern.encode())
    every.Compile()
    return every


@cache
def _place(index: int) -> Any:
    return re2.compile(RULES[index].place.encode(), _options())
