"""Read what somebody typed as words and phrases, and find those in a text. No query is an error."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ingest.search.folding import WORD, fold, is_symbol
from ingest.search.terms import AFTER_LETTER, CAMEL_PART, SHORTEST_START, TERM_BYTES

# Each word is another question to the index.
MOST_CHARACTERS = 1000
MOST_NEEDLES = 32

_PHRASE_OR_WORD = re.compile(r'"([^"]*)"|([^\s"]+)')
_CURLY_QUOTES = str.maketrans("“”„\0", '""" ')
# Around a word these belong to the sentence, or ask for what search does anyway.
_OPENING, _CLOSING = "('`", ")'`*.,;:!?"
_WORDS = re.compile(rb"[%b]+" % WORD)
_AS_IN_JSON = re.compile(rb'[^\0- "\\]+')  # what it does not escape
_BEGINS_SHORT_WORD = re.compile(rb"(?<![%b])|%b" % (WORD, AFTER_LETTER))
_BEGINS_WORD = re.compile(rb"%b|%b" % (_BEGINS_SHORT_WORD.pattern, CAMEL_PART))
_BEGINS_ANYWHERE = re.compile(b"")
# A space in a phrase stands for line breaks and marks too. The bound keeps a rule of dashes from being slow.
_GAP = rb"[^%b\0]{1,100}?" % WORD


class Needle:
    """A word, an identifier or a phrase that a run must have.

    It begins where a word or a part of one does. Unless it was quoted, it may end inside a word.
    """

    def __init__(self, typed: str, quoted: bool) -> None:
        self.typed, self.quoted = typed, quoted
        folded = fold(typed).lower().strip()
        self.words: list[bytes] = _WORDS.findall(folded)
        ends_in_word = bool(self.words) and folded.endswith(self.words[-1])
        self.is_open = ends_in_word and not quoted and len(self.words[-1]) >= SHORTEST_START

        first, *others = map(re.escape, folded.split() or [b""])
        ending = rb"(?![%b])" % WORD if ends_in_word and not self.is_open else b""
        self.pattern = re.compile(first + b"".join(rb"(?>%b%b)" % (_GAP, each) for each in others) + ending)
        if not (self.words and folded.startswith(self.words[0])):
            self._start = _BEGINS_ANYWHERE
        else:
            self._start = _BEGINS_WORD if len(self.words[0]) >= SHORTEST_START else _BEGINS_SHORT_WORD
        # Whether the index alone tells which blocks have it.
        self.is_certain = self.words == [folded.strip(b"\x01")] and len(self.words[0]) < TERM_BYTES
        # What a step's JSON has, in lower case, if the step has the needle and `folding.is_plain`.
        self.cues = {*_AS_IN_JSON.findall(folded), *(each.encode() for each in typed if is_symbol(each))}

    def spans(self, folded: bytes, lower: bytes) -> Iterator[tuple[int, int]]:
        """Find it in a folded text, which is also given in lower case."""
        place = 0
        while match := self.pattern.search(lower, place):
            if self._start.match(folded, match.start()):
                yield match.span()
                place = match.end()
            else:
                place = match.start() + 1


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
    found = [(phrase or _bare(word), bool(phrase)) for phrase, word in _PHRASE_OR_WORD.findall(kept)]
    found = [(text, quoted) for text, quoted in found if fold(text).strip()]
    distinct = list(dict.fromkeys(found))
    is_cut = len(distinct) > MOST_NEEDLES or bool(typed[MOST_CHARACTERS:].strip())
    together = Needle(" ".join(text for text, _ in found), found[-1][1]) if len(found) > 1 else None
    return Query([Needle(*each) for each in distinct[:MOST_NEEDLES]], together, is_cut)


def _bare(word: str) -> str:
    bare = word.lstrip(_OPENING).rstrip(_CLOSING)
    return bare if bare[-1:].isalnum() else word
