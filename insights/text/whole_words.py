"""Find a word or phrase in a command, path or error, but never as a part of a longer word."""

import unicodedata
from functools import lru_cache

_CUT = "…"  # ends a text that was shortened
# What people type, or copy from a page, in place of a text's own characters.
_ALIKE = str.maketrans('\\`"‘’“”', "/''''''")
# Thai and Lao, Myanmar, and Khmer. Like the wide scripts of East Asia, they put no space around a word.
_UNSPACED = (("\u0e00", "\u0eff"), ("\u1000", "\u109f"), ("\u1780", "\u17ff"))


def has_words(text: str, words: str) -> bool:
    """Tell whether the words stand whole in the text, in their order. Case and spacing do not matter.

    `ls` is in `cd src && ls -l` and `/bin/ls`, and not in `tools`, `git ls-files`, `find -ls` or `notes.ls`.
    Either may have been shortened: then it is enough that the other goes on from there.
    """
    text, words = _plain(text), _plain(words).strip("' ")
    if not (wanted := words.removesuffix(_CUT)):
        return False
    if text.endswith(_CUT) and text != _CUT and wanted.startswith(text[:-1]):
        return True
    start = -1
    while (start := text.find(wanted, start + 1)) >= 0:
        end = start + len(wanted)
        if _begins_a_word(text, start) and (wanted != words or _ends_a_word(text, end)):
            return True
    return False


@lru_cache(4096)  # a rule is tried on every finding, and many of those name the same command
def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().translate(_ALIKE).split())


def _begins_a_word(text: str, at: int) -> bool:
    """An option is one word with its dashes, and so is a file's ending with the name before it."""
    first, before, earlier = text[at], text[at - 1 : at], text[max(at - 2, 0) : max(at - 1, 0)]
    is_joined = _is_letter(before) or before == "-" or (before == "." and _is_letter(earlier))
    return not (is_joined and (_is_letter(first) or first == "-"))


def _ends_a_word(text: str, at: int) -> bool:
    after, later = text[at : at + 1], text[at + 1 : at + 2]
    is_joined = _is_letter(after) or after == _CUT or (after == "-" and _is_letter(later))
    return not (is_joined and _is_letter(text[at - 1]))


def _is_letter(character: str) -> bool:
    """Tell whether it makes one word with a letter beside it. Digits, accents and `_` do."""
    if not character or unicodedata.east_asian_width(character) == "W":
        return False
    is_unspaced = any(first <= character <= last for first, last in _UNSPACED)
    return character == "_" or (unicodedata.category(character)[0] in "LMN" and not is_unspaced)
