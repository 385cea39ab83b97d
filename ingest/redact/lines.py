"""Lines of text, read from their ends.

A line can start with anything, such as a number, a file's name or a time, and a value is what it ends with.
"""

from collections.abc import Iterator

from ingest.redact.looks import has_random_piece, is_words
from ingest.redact.patterns import MARK, REACH, Span, lazy

_LINE = lazy(r"\n([^\n]*)")
# A quote that is no apostrophe, or a closing tag.
_DELIMITER = lazy(r"""(?<!\\)\\*+"|(?<!\w)'|'(?!\w)|</\w+>""")
_AFTER_STRING = lazy(r"[\s,;)\]}]|$")
_CLOSERS = " \t\r\"'`,;\\)"
# What grep, a diff or a numbered read puts right against a line's first word.
_MARGIN = lazy(
    r"(?:(?:(?=\S{0,200}?[./:])\S{0,200}?|[A-Z]?[a-z_]{0,200})[:-]\d+[:-]"
    r"|\d+[:|-]|[\w./-]{0,200}\.\w+[:-]|[\w./-]{1,200}:){0,3}[+>-]?"
)
_WORD_BREAK = lazy(r"""[\s"'`|\x80-\xff]""")
_BASE64 = lazy(rf"[\w+/=-]+|{MARK}")
# Longer than a word, or than most of the ids in a log's prefix.
_LONG_RUN = lazy(r"(?<![\w+/=-])[\w+/=-]{28,}+(?= )")
# A key's lines are longer than this, but for the last.
_KEY_LINE = 16


def lines_after(text: str, position: int) -> Iterator[tuple[int, str]]:
    """Give the start and the text of each line below, if this one ends within reach."""
    position = text.find("\n", position, position + REACH)
    if position >= 0:
        yield from ((line.start(1), _within_string(line[1])) for line in _LINE.finditer(text, position))


def _within_string(line: str) -> str:
    """Cut off the rest of a command or of JSON, if the line is the last of a string in it."""
    opened = ""
    for each in _DELIMITER.finditer(line):
        if opened:
            opened = "" if each[0] == opened else opened
        elif each[0].startswith("<") or _AFTER_STRING.match(line, each.end()):
            return line[: each.start()]
        else:
            opened = each[0]
    return line


def last_word(start: int, line: str) -> tuple[Span, str]:
    """Give the span and the text of the last word of a line that begins at `start`, without its quotes."""
    line = line.removesuffix(" +").rstrip(_CLOSERS)
    word = _WORD_BREAK.split(line)[-1]
    starts_string = word.startswith("+") and line.endswith((f"'{word}", f'"{word}'))  # base64, and no diff
    if not starts_string and (margin := _MARGIN.match(word)):
        word = word[margin.end() :]
    return (start + len(line) - len(word), start + len(line)), word


def encoded_word(start: int, line: str) -> tuple[Span, str]:
    """Give the last word of a line, or the line of a key that other words follow."""
    last = last_word(start, line)
    run = None if is_encoded(last[1]) else _LONG_RUN.search(line, 0, REACH)
    return last_word(start, line[: run.end()]) if run and has_random_piece(run[0], 16) else last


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
        (_, stop), word = encoded_word(start, line)
        if len(short) > 1 or not (_BASE64.fullmatch(word) if word else line.strip('\r"\\')):
            break
        if not short and is_encoded(word):
            end = stop
        elif word:
            short.append(stop)
            end = stop if word.endswith("=") else end
    return end
