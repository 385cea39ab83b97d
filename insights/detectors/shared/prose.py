"""Tell a reply's prose from its code, tables and lists, which repeat by nature."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from ingest.lazy import lazy

_FENCE = lazy(r"\s*(?:(?:[-*+]|\d{1,9}[.)]) )?(`{3,}+(?!.*`)|~{3,}+)")
_STRUCTURE = lazy(
    r" {4}|\t"  # indented code
    r"|\s*+(?:[-*+–]\s|[•◦▪・☐☑✓✔✅❌]|\(?(?:\d{1,9}|[A-Za-z])(?:[.)]\s|[、）．])|\[[ xX]\])"  # a list item
    r"|\s*+(?:[|{}\[<>\u2500-\u259f]|[\"'][^\"']{1,80}[\"']\s?:)"  # a table, a drawing, data, markup, a quote
    r'|\s*+["“«「][^"“”«»「」]++["”»」]\W{0,3}$'  # a line in quotation marks
)
# Brackets and the like, `a;b`, `a,b` and `a(`. It opens with one class, which is quick to search for.
_SYNTAX = lazy(r"[|\t{}\[\]<>=_\\;,(](?:(?<![;,(])|(?<=;)(?! \w)|(?<=,)(?:[^\W_]\(|\S)|(?<=[^\W_]\())")
_INLINE_CODE = lazy(r"`[^`]{1,80}`")
# Prose has less than one mark of syntax in so many characters.
_CHARACTERS_PER_MARK = 30
# A longer line with no letter is no rule or row of figures, but a model stuck on one sign.
_LONGEST_RULE = 500


def blocks(text: str) -> Iterator[tuple[bool, str]]:
    """Split the text into (whether it is prose, its lines), in order. Blank lines are dropped."""
    for is_prose, group in groupby(lines(text), itemgetter(0)):
        yield is_prose, "\n".join(map(itemgetter(1), group))


def lines(text: str) -> Iterator[tuple[bool, str]]:
    """Give each line that is not blank, after whether it is prose."""
    fence = ""
    has_fences = "```" in text or "~~~" in text
    for line in filter(str.strip, text.splitlines()):
        if fence:
            fence = "" if line.strip().startswith(fence) and not line.strip().strip(fence[0]) else fence
            yield False, line
        elif has_fences and (opening := _FENCE.match(line)):
            fence = opening[1]
            yield False, line
        else:
            yield _is_prose(line), line


def _is_prose(line: str) -> bool:
    if _STRUCTURE.match(line):
        return False
    # A sentence may name code in backticks. A line that is mostly in them is code.
    outside = _INLINE_CODE.sub("", line) if "`" in line else line
    judged = outside if 2 * len(outside) > len(line) else line
    if len(_SYNTAX.findall(judged)) * _CHARACTERS_PER_MARK > len(judged):
        return False
    return any(map(str.isalpha, line)) or (len(line) > _LONGEST_RULE and len(set(line) - {" "}) == 1)
