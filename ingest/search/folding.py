"""Fold a text, so that accents, widths and terminal colours make no difference to search.

The result is UTF-8 in which a word is a run of ASCII letters, digits and bytes above 127. ASCII letters keep
their case, and all others are in lower case.
"""

import re
import unicodedata

WORD = rb"0-9A-Za-z\x80-\xff"  # the bytes of a word, for a character class
BETWEEN_TEXTS = "\0"  # no phrase reaches across it

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))")
_ASCII = bytes(range(128))
# Letters from here on include the scripts that have no spaces, so each is made a word of its own.
_FIRST_LONE_LETTER = "\u0800"
_AROUND_LONE_LETTER = "\x01"
_AS_CONTROLS = str.maketrans("0123456789abcdef", bytes(range(0x10, 0x20)).decode())
# What people type for the characters that Unicode does not take apart.
_TYPED = {"æ": "ae", "œ": "oe"} | dict(zip("łøđı‘’“”‐‑–—−", "lodi''\"\"-----", strict=True))
_MOST_REPLACED = 20  # characters. For more, one slow pass over the text beats a quick one for each
_MOST_REMEMBERED = 30_000  # characters: more than any language has in use


class _Folded(dict[int, str]):
    """What each character becomes, as a table for `str.translate`."""

    def __missing__(self, code: int) -> str:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[code] = folded = _fold_character(chr(code))
        return folded


_FOLDED = _Folded()


def fold(text: str) -> bytes:
    """Give the text as search compares it."""
    text = without_escapes(text)
    for _ in range(_MOST_REPLACED):
        try:
            return text.encode("ascii")
        except UnicodeEncodeError as error:  # the quickest way to the next other character
            character = text[error.start]
        if not (folded := _FOLDED[ord(character)]).isascii():
            break
        text = text.replace(character, folded)
    return unicodedata.normalize("NFC", text).translate(_FOLDED).encode()


def beyond_ascii(text: bytes) -> set[str]:
    return set() if text.isascii() else set(text.translate(None, _ASCII).decode())


def folds_into(character: str, letters: set[str]) -> bool:
    """Tell whether folding drops a character, or turns it into any of these, which are in NFD."""
    folded = unicodedata.normalize("NFD", _FOLDED[ord(character)].lower())
    return not folded or not (letters.isdisjoint(folded) or is_symbol(character))


def is_symbol(character: str) -> bool:
    """Tell whether it is such as an arrow or an emoji: no letter, and like nothing in ASCII."""
    folded = _FOLDED[ord(character)]
    return (
        folded.startswith("\x02") and folded.endswith("\x03") and unicodedata.is_normalized("NFKC", character)
    )


def without_escapes(text: str) -> str:
    """Take out a terminal's colours and window titles, which no page shows."""
    return _ESCAPES.sub("", text) if "\x1b" in text else text


def place_in(text: str, offset: int) -> int:
    """Give the place in a text, in NFC and without escapes, that has this offset once it is folded."""
    start, stop = 0, len(text)
    while not text[start:stop].isascii():
        middle = (start + stop + 1) // 2
        if (size := len(fold(text[start:middle]))) <= offset:
            start, offset = middle, offset - size
        else:
            stop = middle - 1
    return min(start + offset, stop)


def _fold_character(character: str) -> str:
    if character.isascii():
        return character
    if typed := _TYPED.get(character.lower()):
        return typed
    if unicodedata.category(character)[0] == "S":  # else "Java™" would be one word
        return _fold_bare(character)
    apart = unicodedata.normalize("NFKD", character)
    bare = "".join(each if each.isascii() else each.casefold() for each in apart if not _is_unseen(each))
    return "".join(map(_fold_bare, unicodedata.normalize("NFC", bare)))


def _is_unseen(character: str) -> bool:
    """Tell whether it is an accent, or only steers how its neighbours are drawn."""
    category = unicodedata.category(character)
    is_accent = category == "Mn" and character < _FIRST_LONE_LETTER
    return is_accent or category == "Cf" or "\ufe00" <= character <= "\ufe0f"


def _fold_bare(character: str) -> str:
    if character.isascii():
        return character
    if character.isspace():
        return " "
    if unicodedata.category(character)[0] not in "LMN":
        return _as_symbol(character)
    if character < _FIRST_LONE_LETTER:
        return _TYPED.get(character, character)
    return f"{_AROUND_LONE_LETTER}{character}{_AROUND_LONE_LETTER}"


def _as_symbol(character: str) -> str:
    """Write a character in bytes that are no word's, and that tell it from any other."""
    return f"\x02{ord(character):x}\x03".translate(_AS_CONTROLS)
