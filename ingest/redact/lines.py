"""Lines of text, read from their ends.

A line can start with anything, such as a number, a file's name or a time, and a value is what it ends with.
"""

from collections.abc import Iterator

from ingest.redact.looks import is_words
from ingest.redact.patterns import MARK, REACH, Span, lazy

_LINE = lazy(r"\n([^\n]*)")
_QUOTES = lazy(r'(?<!\\)\\*+"')
_CLOSERS = " \t\r\"'`,;\\)"
# What grep, a diff or a numbered read puts right against a line's first word.
_MARGIN = lazy(r"(?:\S{0,200}?[:-]\d+[:-]|\d+[:|-]|[\w./-]{0,200}\.\w+[:-]|[\w./-]{1,200}:){0,3}[+>-]?")
_WORD_BREAK = lazy(r"""[\s"'`|\x80-\xff]""")
_BASE64 = lazy(rf"[\w+/=-]+|{MARK}")
# A key's lines are longer than this, but for the last.
_KEY_LINE = 16


def lines_after(text: str, position: int) -> Iterator[tuple[int, str]]:
    """Give the start and the text of each line below, if this one ends within reach."""
    position = text.find("\n", position, position + REACH)
    if position >= 0:
        yield from ((line.start(1), _within_string(line[1])) for line in _LINE.finditer(text, position))


def _within_string(line: str) -> str:
    """Cut off the JSON that follows, if the line is the last of a string."""
    outermost = min(_QUOTES.finditer(line), key=lambda quote: len(quote[0]), default=None)
    if outermost and line.startswith((",", "}", "]"), outermost.end()):
        return line[: outermost.start()]
    return line


def last_word(start: int, line: str) -> tuple[Span, str]:
    """Give the span and the text of the last word of a line that begins at `start`, without its quotes."""
    line = line.removesuffix(" +").rstrip(_CLOSERS)
    word = _WORD_BREAK.split(line)[-1]
    if margin := _MARGIN.match(word):
        word = word[margin.end() :]
    return (start + len(line) - len(word), start + len(line)), word


def is_encoded(word: str) -> bool:
    if len(word) < _KEY_LINE or not _BASE64.fullmatch(word):
        return False
    return not is_words(word) or (word.isalpha() and word.islower())


def end_of_encoded(lines: Iterator[tuple[int, str]], end: int) -> int:
    """Give the end of the lines of base64 that go on from `end`.

    A short line may be a word of the text that follows, so it counts only if it is padded or ends a key.
    """
    short: list[int] = []
    for start, line in lines:
        if "-----END" in line[:REACH]:
            return max([end, *short])
        (_, stop), word = last_word(start, line)
        if len(short) > 1 or not (_BASE64.fullmatch(word) if word else line.strip('\r"\\')):
            break
        if not short and is_encoded(word):
            end = stop
        elif word:
            short.append(stop)
            end = stop if word.endswith("=") else end
    return end
