"""The form of a term in the index, which its writer and its reader share.

A term is the start of a folded word in lower case, and a mark of how often its block has it: `config_2`.
A symbol, such as an emoji, has its code point in place of the word: `_2705_0`. A word that follows `--`
has a second term, since most flags are common words: `__force_0`.
Whoever changes that, or `folding`, must add a migration that lists every run as an `UnindexedRun`.
"""

import re

from ingest.search.folding import FROM_CONTROLS, WORD

TERM_BYTES = 16  # of a word. What follows them is checked in the stored text
LEVELS = (1, 2, 4, 16)  # the fewest times that a block has a word, for each level
SHORTEST_START = 3  # bytes. A shorter word of a query is found only whole, since it begins too many others
# Where a part of a word begins. The first is as in `parseConfig` and `parseURL`. The second, which may be
# short, follows a single letter: as in `v1.2`, and after the `\n` of a string in JSON.
CAMEL_PART = rb"(?=[A-Z][a-z]{2})|(?<=[a-z])(?=[A-Z]{3})"
AFTER_LETTER = rb"(?<=(?<![%b])[A-Za-z])(?=[0-9])|(?<=\\[nt])(?=[%b])" % (WORD, WORD)
_SYMBOLS = re.compile(rb"\x02([\x10-\x1f]{2,6})\x03")


def symbols_in(folded: bytes) -> list[bytes]:
    """Give the word that stands for each distinct symbol of a text."""
    return sorted(b"_" + each.translate(FROM_CONTROLS) for each in set(_SYMBOLS.findall(folded)))


def as_flag(word: bytes) -> bytes:
    """Give the word that stands for this one after `--`."""
    return b"__" + word[:8]


def level_mark(level: int) -> str:
    return f"_{level}"


def stem_of(word: bytes) -> str:
    """Give what a word's terms begin with. Each byte is a character, since the cut may split a letter."""
    return word[:TERM_BYTES].decode("latin-1")
