"""A word or a phrase of a query, and how it is found: in a folded text, and roughly in stored JSON."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

from ingest.search.folding import WORD, fold, folds_into, is_symbol, without_escapes
from ingest.search.terms import SHORTEST_START, TERM_BYTES

_WORDS = re.compile(rb"[%b]+" % WORD)
_MOST_TERMS = 3  # each is a question to the index, and the text is checked anyway
# A space in a phrase stands for line breaks and marks too. The bound keeps a rule of dashes from being slow.
_GAP = rb"[^%b\0]{1,100}?" % WORD
_MARK_IN_JSON = rb"(?>[^0-9a-z\\]|\\[^u]|\\u00..)"  # or a byte of one
_GAP_IN_JSON = _MARK_IN_JSON + b"{1,400}?"


class Needle:
    """Characters that a run must have, anywhere.

    A *good* match begins where a word does. If the needle was quoted or its last word is short, it also ends
    where one does. Those are the matches that the index knows of, and they are preferred.
    """

    def __init__(self, typed: str, quoted: bool) -> None:
        self.typed = without_escapes(typed)
        self.folded = b" ".join(fold(typed).lower().split())
        self.words: list[bytes] = _WORDS.findall(self.folded)
        self._begins_in_word = bool(_WORDS.match(self.folded))
        ends_in_word = bool(_WORDS.match(self.folded[-1:]))
        self._ends_word = ends_in_word and (quoted or len(self.words[-1]) < SHORTEST_START)
        is_open = ends_in_word and not self._ends_word
        terms = {(word, not is_open or n < len(self.words)) for n, word in enumerate(self.words, 1)}
        # The longest words of a good match, and whether each is whole.
        self.terms = sorted(terms, key=lambda each: (-len(each[0]), each))[:_MOST_TERMS]
        # Whether a block that has those terms has the needle.
        self.is_term = self.words == [self.folded.strip(b"\x01")] and len(self.words[0]) < TERM_BYTES

    def spans(self, lower: bytes) -> Iterator[tuple[int, int]]:
        """Find its good matches in a folded text in lower case or, if there are none, the others."""
        if first := self._any.search(lower):
            good = self._good.search(lower, first.start())
            pattern, start = (self._good, good.start()) if good else (self._any, first.start())
            yield from (match.span() for match in pattern.finditer(lower, start))

    @cached_property
    def _any(self) -> re.Pattern[bytes]:
        return re.compile(_in_a_row(self.folded.split(), _GAP))

    @cached_property
    def _good(self) -> re.Pattern[bytes]:
        return self._as_words(self.folded.split(), _GAP, rb"(?<![%b]%%b)" % WORD)

    # These are for JSON with its ASCII in lower case. They only choose the steps that are worth decoding.

    @cached_property
    def good_in_json(self) -> re.Pattern[bytes]:
        return self._as_words(_as_json(self.typed), _GAP_IN_JSON, rb"(?<!(?<!\\)[0-9a-z]%b)")

    @cached_property
    def typed_in_json(self) -> re.Pattern[bytes]:
        return re.compile(_in_a_row(_as_json(self.typed), _GAP_IN_JSON))

    def may_be_spelt_with(self, character: str) -> bool:
        """Tell whether a match may have this character where `plain_in_json` would not find it."""
        return folds_into(character, self._letters if self.words else self._characters)

    def may_be_marked_with(self, character: str) -> bool:
        """Tell whether this character may stand for one of its marks, as a dash does for a hyphen."""
        return folds_into(character, self._characters)

    @cached_property
    def _characters(self) -> set[str]:
        return set(unicodedata.normalize("NFD", self.folded.decode())) - {" ", "\x01"}

    @cached_property
    def _letters(self) -> set[str]:
        return set(unicodedata.normalize("NFD", b"".join(self.words).decode()))

    @cached_property
    def plain_in_json(self) -> re.Pattern[bytes]:
        """Find its folded words with any marks between them or, if it has no word, its folded marks."""
        if self.words:
            return re.compile((_MARK_IN_JSON + b"++").join(map(re.escape, self.words)))
        typed = unicodedata.normalize("NFKC", self.typed)
        plain = "".join(each if is_symbol(each) else fold(each).decode() for each in typed)
        return re.compile(_in_a_row(_as_json(plain), _GAP_IN_JSON))

    def _as_words(self, pieces: list[bytes], gap: bytes, begins_word: bytes) -> re.Pattern[bytes]:
        """Make the pattern of a good match. It looks back after its first piece, which `re` finds quickly."""
        first = re.escape(pieces[0])
        start = first + begins_word % first if self._begins_in_word else first
        end = rb"(?![%b])" % WORD if self._ends_word else b""
        return re.compile(start + _in_a_row([b"", *pieces[1:]], gap) + end)


def _as_json(text: str) -> list[bytes]:
    return [json.dumps(each, ensure_ascii=False)[1:-1].encode().lower() for each in text.split()]


def _in_a_row(pieces: list[bytes], gap: bytes) -> bytes:
    first, *others = map(re.escape, pieces or [b""])
    return first + b"".join(rb"(?>%b%b)" % (gap, each) for each in others)
