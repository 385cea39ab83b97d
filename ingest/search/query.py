"""Read what somebody typed as words and phrases, and find those in a text. No query is an error."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ingest.search.folding import WORD, fold, is_symbol
from ingest.search.terms import (
    AFTER_LETTER,
    CAMEL_PART,
    SHORTEST_START,
    TERM_BYTES,
    as_flag,
    stem_of,
    symbols_in,
)

# Each word is another question to the index.
MOST_CHARACTERS = 1000
MOST_NEEDLES = 32

_PHRASE_OR_WORD = re.compile(r'"([^"]*)"|([^\s"]+)')
_CURLY_QUOTES = str.maketrans("“”„\0", '""" ')
# Around a word these belong to the sentence, or ask for what search does anyway.
_OPENING, _CLOSING = "('`", ")'`*.,;:!?"
_STARRED = re.compile(r"\*\w")  # asks for a match inside a word, too
_WORDS = re.compile(rb"[%b]+" % WORD)
_FLAGS = re.compile(rb"--([%b]+)" % WORD)
_AS_IN_JSON = re.compile(rb'[^\0- "\\]+')  # what it does not escape
_BEGINS_SHORT_WORD = re.compile(rb"(?<![%b])|%b" % (WORD, AFTER_LETTER))
_BEGINS_WORD = re.compile(rb"%b|%b" % (_BEGINS_SHORT_WORD.pattern, CAMEL_PART))
_BEGINS_ANYWHERE = re.compile(b"")
# A space in a phrase stands for line breaks and marks too. The bound keeps a rule of dashes from being slow.
_GAP = rb"[^%b\0]{1,100}?" % WORD
_GAP_IN_JSON = rb"(?:\\[nrt]|[^0-9a-z]){1,100}?"
_INNER_BYTES = 8  # of a word that is looked for inside terms. The rest may lie past the end of the term


class Needle:
    """A word, an identifier or a phrase that a run must have.

    It begins where a word or a part of one does, or with `inside`, anywhere. Unless it was quoted, it may end
    inside a word.
    """

    def __init__(self, typed: str, quoted: bool, inside: bool = False) -> None:
        self.typed, self.quoted = typed, quoted
        folded = fold(typed).lower().strip()
        words: list[bytes] = _WORDS.findall(folded)
        begins_in_word = bool(words) and folded.startswith(words[0])
        ends_in_word = bool(words) and folded.endswith(words[-1])
        # What one of a block's terms must contain, if the first word may begin inside another.
        self.inner = stem_of(words[0][:_INNER_BYTES]) if inside and begins_in_word and not quoted else ""
        self.words = words[1:] if self.inner else words  # those that the index is asked for
        is_open = ends_in_word and not quoted and all(len(last) >= SHORTEST_START for last in self.words[-1:])
        # Each word, symbol and flag that a block must have, and whether whole.
        self.terms = {(word, not is_open or n < len(self.words)) for n, word in enumerate(self.words, 1)}
        self.terms |= {(symbol, True) for symbol in symbols_in(folded)}
        self.terms |= {(as_flag(word), False) for word in _FLAGS.findall(folded)}
        # Whether the index alone tells which blocks have it.
        self.is_certain = self.words == [folded.strip(b"\x01")] and len(words[0]) < TERM_BYTES

        ending = rb"(?![%b])" % WORD if ends_in_word and not is_open else b""
        self._pattern = re.compile(_in_a_row(folded.split(), _GAP) + ending)
        if self.inner or not begins_in_word:
            self._start = _BEGINS_ANYWHERE
        else:
            self._start = _BEGINS_WORD if len(words[0]) >= SHORTEST_START else _BEGINS_SHORT_WORD
        written = [json.dumps(each, ensure_ascii=False)[1:-1].encode().lower() for each in typed.split()]
        self._in_json = re.compile(_in_a_row(written, _GAP_IN_JSON) + ending)
        # What a step's JSON has, in lower case, if the step has the needle and `folding.is_plain`.
        self.cues = {*_AS_IN_JSON.findall(folded), *(each.encode() for each in typed if is_symbol(each))}

    def spans(self, folded: bytes, lower: bytes) -> Iterator[tuple[int, int]]:
        """Find it in a folded text, which is also given in lower case."""
        place = 0
        while match := self._pattern.search(lower, place):
            if self._start.match(folded, match.start()):
                yield match.span()
                place = match.end()
            else:
                place = match.start() + 1

    def seems_in(self, lower_json: bytes) -> bool:
        """Tell quickly whether JSON has it as it was typed. That is neither needed nor enough for a match."""
        return bool(self._in_json.search(lower_json))


class Query(NamedTuple):
    needles: list[Needle]
    # All of them in a row, if there are several. A run that has that ranks first.
    together: Needle | None = None
    is_cut: bool = False  # it was too long, and its end is left out

    def inside_words(self) -> "Query":
        """Give the same query, with all that is not quoted free to begin inside a word."""
        needles = [Needle(each.typed, each.quoted, inside=True) for each in self.needles]
        together = self.together and Needle(self.together.typed, self.together.quoted, inside=True)
        return Query(needles, together, self.is_cut)


def parse(typed: str) -> Query:
    """Split a query into its words and its "quoted phrases". A quote that is not closed is passed over."""
    kept = typed[:MOST_CHARACTERS].translate(_CURLY_QUOTES)
    if typed[MOST_CHARACTERS:].strip() and len(words := kept.rsplit(maxsplit=1)) > 1:
        kept = words[0]
    found = [_read(phrase, word) for phrase, word in _PHRASE_OR_WORD.findall(kept)]
    found = [each for each in found if fold(each[0]).strip()]
    distinct = list(dict.fromkeys(found))
    is_cut = len(distinct) > MOST_NEEDLES or bool(typed[MOST_CHARACTERS:].strip())
    together = Needle(" ".join(each[0] for each in found), found[-1][1]) if len(found) > 1 else None
    return Query([Needle(*each) for each in distinct[:MOST_NEEDLES]], together, is_cut)


def _read(phrase: str, word: str) -> tuple[str, bool, bool]:
    """Give the arguments of a `Needle`."""
    if phrase:
        return phrase, True, False
    inside = bool(_STARRED.match(word))
    return _bare(word[1:] if inside else word), False, inside


def _in_a_row(pieces: list[bytes], gap: bytes) -> bytes:
    first, *others = map(re.escape, pieces or [b""])
    return first + b"".join(rb"(?>%b%b)" % (gap, each) for each in others)


def _bare(word: str) -> str:
    bare = word.lstrip(_OPENING).rstrip(_CLOSING)
    return bare if bare[-1:].isalnum() else word
