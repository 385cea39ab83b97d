"""Secrets that stand apart from what names them: in another field, or on the lines below."""

from collections.abc import Iterator
from itertools import islice

from ingest.redact.judging import is_likely, is_secret
from ingest.redact.lines import end_of_encoded, last_word, lines_after
from ingest.redact.looks import is_code, is_literal, is_words
from ingest.redact.names import SUFFIX, TELLING, holds, name_around
from ingest.redact.patterns import LINE_END, QUOTE, REACH, Rule, Span, lazy, line_before
from ingest.redact.values import Value, span_at, value_at

# How far a Kubernetes secret's `kind` can be from its data.
_MANIFEST = 2000

_LABEL = r"(?:(?i:name|key|variable)|type|id)"
_VALUE = lazy(
    rf"(?P<item>- )?(?:{QUOTE})?(?<![\w./])(?i:(?:parameter)?value)(?:{QUOTE})? *+(?:=>|[:=>]) *+"
    r"|\bdefault *+[=:] *+|\bcontent=|<string>"
)
_NEXT_ENTRY = lazy(rf"(?<![\w/])(?i:(?:parameter)?(?:name|key))(?:{QUOTE})? *[:=>]|\}}|/>|</prop|valueFrom")
_LABELLED = lazy(rf"(?P<item>- )?(?:{QUOTE})?\w*{_LABEL}(?:{QUOTE})?[ :=>]+(?:{QUOTE})?(?:[\w./-]*/)?\Z")
_ENTRY = lazy(rf"([\w.-]{{1,80}}+)(?:{QUOTE})?: ++(?=\S+\s*$)")
# A line that is a field or a statement of its own.
_OWN_NAME = lazy(r"""[A-Za-z_]["'\\]*(?:: | ?= ?(?=[^=])|\()\S*\Z|[.(]\w+\Z|:\Z""")
# The value in an object, after up to two fields that describe it.
_INNER = lazy(
    rf"(?>.*\b(?:type|sensitive|description)\b[^\n}}]*\n){{0,2}}?"
    rf".*?\b(?:[Vv]alue|default|secure)(?:{QUOTE})? ?[:=] "
)
_KIND = lazy(rf"kind(?:{QUOTE})?: (?:{QUOTE})?(\w+)")
_AFTER_DATA = ("kind", "type", "metadata", "apiVersion", "immutable")
_BLOCK = lazy(r"[|>][+-]?\s*$|<<")


def _below(text: str, start: int, end: int) -> Iterator[Span]:
    """Read a value that starts on the line after its name."""
    _, name, end = name_around(text, start, end)
    if holds(name):
        yield from _on_next_line(text, name, end)


def _on_next_line(text: str, name: str, position: int) -> Iterator[Span]:
    block = _BLOCK.search(text[position : position + REACH].partition("\n")[0])
    lines = lines_after(text, position)
    for start, line in islice(lines, 1):
        (first, last), word = last_word(start, line)
        if line.endswith("  +", 0, first - start):  # base64, since a diff's sign comes before the indent
            first -= 1
        lead = line[: first - start].rstrip("\"'`\\")
        if block and "  " in lead and not word.endswith(":"):  # all that follows the indent
            first = start + lead.rindex("  ") + 2
            if is_secret(name, text[first:last]) and not text.startswith("-----", first):
                yield first, end_of_encoded(lines, last)
        elif inner := _INNER.match(text, start, start + REACH):
            value = value_at(text, inner.end())
            if is_likely(name, value.text):
                yield span_at(text, inner.end(), value)
        elif not _OWN_NAME.search(line[: last - start][-REACH:]):
            if block and is_secret(name, word):
                yield first, end_of_encoded(lines, last)
            elif is_likely(name, word):
                yield first, last


def _paired(text: str, start: int, end: int) -> Iterator[Span]:
    """Read the `value` that belongs with a `name`, be it after or before."""
    before, name, end = name_around(text, start, end)
    if not holds(name) or not (label := _LABELLED.search(before[-80:])):
        return
    start -= len(line_before(text, start)) - len(before) + len(label[0])
    following = _NEXT_ENTRY.search(text, end, end + REACH)
    after = list(_VALUE.finditer(text, end, following.start() if following else end + REACH))
    earlier = list(_VALUE.finditer(text, max(start - 2 * REACH, 0), start))[-1:]
    if earlier and (label["item"] or _NEXT_ENTRY.search(text, earlier[0].end(), start)):
        earlier = []
    # In a list, a dash starts the entry that a field belongs to.
    for field in earlier if earlier and (not after or earlier[0]["item"]) else after[:2]:
        value = value_at(text, field.end())
        if _BLOCK.match(value.text):
            yield from _on_next_line(text, name, field.end())
        elif is_secret(name, value.text) and (value.quoted or not _is_variable(text, value)):
            yield span_at(text, field.end(), value)


def _is_variable(text: str, value: Value) -> bool:
    return is_code(value.text) or (is_words(value.text) and text.startswith((",", ";", ")", " "), value.end))


def _manifest(text: str, start: int, end: int) -> Iterator[Span]:
    """Read all the data of a Kubernetes secret, whatever their names."""
    above = text[max(start - _MANIFEST, 0) : start].rpartition("---\n")[2]
    kinds = _KIND.findall(above)[-1:] or _KIND.findall(text, end, end + _MANIFEST)[:1]
    if kinds != ["Secret"]:
        return
    for position, line in lines_after(text, end):
        entry = _ENTRY.search(line, 0, REACH)
        if not entry or entry[1].rpartition("-")[2] in _AFTER_DATA:
            return
        value = value_at(text, position + entry.end())
        if not is_literal(value.text):
            return
        yield span_at(text, position + entry.end(), value)


RULES = [
    Rule(
        rf"({TELLING}){SUFFIX}(?:(?:{QUOTE})? ?[:=] *(?:[|>][+-]?|[({{]|\\+|<<-?\w+)?|{QUOTE},| \\+)"
        rf" *{LINE_END}|-(password|token|secret|key){LINE_END}",
        _below,
    ),
    Rule(
        rf"(?:(?i:name|key|variable)(?:{QUOTE})?(?: *(?:=>|[:=>]) *(?:{QUOTE})?| {QUOTE})"
        rf"|(?:type|id)={QUOTE})[\w./-]*?({TELLING}|PASS)",
        _paired,
    ),
    Rule(
        rf"\b((?:stringD|d)ata)(?:{QUOTE})?: ?\{{?\r?\n", _manifest, rf"kind(?:{QUOTE})?: (?:{QUOTE})?Secret"
    ),
]
