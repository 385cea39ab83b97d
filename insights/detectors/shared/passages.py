"""Cut a text's prose into paragraphs or sentences, and reduce each to the words that are compared."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ingest.lazy import lazy
from ingest.trace.unknown import GAP, PUBLISHERS_MARK, with_redacted_as
from insights.detectors.shared import prose
from insights.detectors.shared.vocabulary import GRAMMAR, meaning, stem
from insights.timeline.cues import mentions
from insights.timeline.memo import Memo

# With fewer telling words it is a heading or a "Done.", and goes with the passage after it.
FEWEST_TELLING = 3

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HIRAGANA = "\u3040-\u309f"  # endings and particles: the grammar of Japanese
_KATAKANA = "\u30a1-\u30fa\u30fc"
_UNSPACED_LETTERS = "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese and Khmer
# Python does not count combining marks as word characters, and Indic scripts are full of them.
_LETTER = (
    rf"(?:[^\W{_HAN}{_HIRAGANA}{_KATAKANA}{_UNSPACED_LETTERS}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
)
_WORD = lazy(
    rf"(?P<spaced>{_LETTER}++(?>[-./]{_LETTER}++)*+(?:['’]t\b)?)|(?P<name>`[^`\n]{{1,80}}`|[〇一二三四五六七八九十百]{{2,}})"
    rf"|(?P<grammar>[{_HIRAGANA}]+)|(?P<letters>[{_UNSPACED_LETTERS}]+)|[{_KATAKANA}]+|[{_HAN}]|(?P<stop>[.!?:\n])"
)
# It counts the times that a thing was said, and names no item.
_COUNTER = lazy(r"(?i)\b(?:attempt|try|retry|iteration) #?\d++(?=[:,.)] )")
_COUNTED = ("attempt ", "try ", "iteration ")
# What lies between spaces. Only a name in backticks holds any.
_PIECE = lazy(r"(?>[^ `]+|`[^`\n]{1,80}`|`)++")
_SENTENCE_END = lazy(r"(?<=[.!?…।؟]) |(?<=[。！？])|(?<=[\u0e00-\u0eff]) ")
# The same places, found by their marks, which is several times as quick.
_SENTENCE_MARK = lazy(r"[.!?…।؟\u0e00-\u0eff。！？](?:(?<=[。！？])| )")
# So many letters tell a word from most others, where nothing shows its ends.
_LETTERS_IN_A_WORD = 3


class Passage(NamedTuple):
    text: str  # its prose
    words: tuple[str, ...]  # in order, in small letters and without their endings
    telling: frozenset[str]  # the meanings of those that are not grammar
    particulars: frozenset[str]  # names, numbers and code


def with_marks_apart(text: str, label: int = 0) -> str:
    """Number a publisher's marks, since each may hide something else. Texts to compare take a label each."""
    first, *rest = with_redacted_as(PUBLISHERS_MARK, text).split(PUBLISHERS_MARK)
    return first + "".join(f"{PUBLISHERS_MARK}_{label}_{number}{piece}" for number, piece in enumerate(rest))


def with_gaps(text: str) -> str:
    """Show the numbered marks as gaps."""
    return re.sub(rf"{PUBLISHERS_MARK}_\d+_\d+", GAP, text)


def paragraphs(text: str) -> list[Passage]:
    """Read each line of prose. Code, a table, a list or a quotation is one particular of the line before."""
    passages: list[Passage] = []
    for is_prose, block in prose.blocks(text):
        if is_prose:
            passages += map(read, block.split("\n"))
        elif passages:
            whole = frozenset([block])
            passages[-1] = _joined([passages[-1], Passage("", (), whole, whole)])
    return list(_whole(passages))


def sentences(paragraph: Passage) -> list[Passage]:
    return list(_whole(map(read, _SENTENCE_END.split(paragraph.text))))


def count_sentences(text: str) -> int:
    return len(_SENTENCE_MARK.findall(text)) + 1


def _whole(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Join each passage that is too short to say anything to the next."""
    waiting: list[Passage] = []
    for passage in passages:
        waiting.append(passage)
        if len(passage.telling) >= FEWEST_TELLING:
            yield _joined(waiting) if len(waiting) > 1 else passage
            waiting = []
    if waiting:
        yield _joined(waiting)


def _joined(passages: list[Passage]) -> Passage:
    return Passage(
        " ".join(each.text for each in passages if each.text),
        tuple(word for each in passages for word in each.words),
        frozenset().union(*(each.telling for each in passages)),
        frozenset().union(*(each.particulars for each in passages)),
    )


def read(text: str) -> Passage:
    uncounted = _COUNTER.sub("", text) if mentions(text, _COUNTED) else text
    words: list[str] = []
    telling: list[str] = []
    particulars: list[str] = []
    opens_sentence = True
    for piece in _PIECE.findall(uncounted) if "`" in uncounted else uncounted.split(" "):
        its_words, its_telling, its_particulars, opens_sentence = _PIECES[opens_sentence][piece]
        words += its_words
        telling += its_telling
        particulars += its_particulars
    return Passage(text, tuple(words), frozenset(telling + particulars), frozenset(particulars))


def _read_piece(piece: str, opens_sentence: bool) -> tuple[Sequence[str], Sequence[str], Sequence[str], bool]:
    """Give the words, telling words and particulars between two spaces, and whether a sentence opens next."""
    words: list[str] = []
    telling, particulars = [], []
    for match in _WORD.finditer(piece):
        found, kind = match[0], match.lastgroup
        if kind == "letters":
            starts = range(max(len(found) - _LETTERS_IN_A_WORD, 0) + 1)
            triples = [found[start : start + _LETTERS_IN_A_WORD] for start in starts]
            words += triples
            telling += triples
        elif kind != "stop":
            word = stem(found.strip("`"))
            words.append(word)
            if kind == "name" or (kind == "spaced" and _is_particular(found, opens_sentence)):
                particulars.append(word)
            elif kind != "grammar" and word not in GRAMMAR:
                telling.append(meaning(word))
        opens_sentence = kind == "stop"
    return tuple(words), tuple(telling), tuple(particulars), opens_sentence


# Most pieces are common words, and each is read only once: within a sentence, and where it opens one.
_PIECES = {
    opens: Memo(partial(_read_piece, opens_sentence=opens), longest=32, most=16_384)
    for opens in (False, True)
}


def _is_particular(word: str, opens_sentence: bool) -> bool:
    if word.isalpha():
        rest = word[1:] if opens_sentence or word == "I" else word
        return rest != rest.lower()
    return any(letter.isdigit() or letter in "_./" for letter in word)
