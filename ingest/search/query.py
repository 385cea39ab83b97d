"""Read what somebody typed as words and phrases. No query is an error."""

import re
from typing import NamedTuple

from ingest.search.folding import fold
from ingest.search.needles import Needle

# Each word is another question to the index.
MOST_CHARACTERS = 1000
MOST_NEEDLES = 32

_PHRASE_OR_WORD = re.compile(r'"([^"]+)"|(\S+)')
_CURLY_QUOTES = str.maketrans("“”„\0", '""" ')
# Around a word these belong to the sentence, or ask for what search does anyway.
_OPENING, _CLOSING = "(\"'`*", ")\"'`*.,;:!?"


class Query(NamedTuple):
    needles: list[Needle]
    # All of them in a row, if there are several. A run that has that ranks first.
    together: Needle | None = None
    is_cut: bool = False  # it was too long, and its end is left out


def parse(typed: str) -> Query:
    """Split a query into its words and its "quoted phrases". A quote that is not closed is passed over."""
    kept = typed[:MOST_CHARACTERS].translate(_CURLY_QUOTES)
    if typed[MOST_CHARACTERS:].strip() and len(words := kept.rsplit(maxsplit=1)) > 1:
        kept = words[0]
    found = [
        (_uncut(phrase) or _bare(_uncut(word)), bool(phrase))
        for phrase, word in _PHRASE_OR_WORD.findall(kept)
    ]
    found = [each for each in found if fold(each[0]).decode().strip()]
    distinct = list(dict.fromkeys(found))
    is_cut = len(distinct) > MOST_NEEDLES or bool(typed[MOST_CHARACTERS:].strip())
    together = Needle(" ".join(each[0] for each in found), found[-1][1]) if len(found) > 1 else None
    return Query([Needle(*each) for each in distinct[:MOST_NEEDLES]], together, is_cut)


def _uncut(text: str) -> str:
    """Leave out the sign with which a page shows that it has cut a text."""
    return text.strip("…") or text


def _bare(word: str) -> str:
    bare = word.lstrip(_OPENING).rstrip(_CLOSING)
    return bare if bare[-1:].isalnum() else word.strip('"')
