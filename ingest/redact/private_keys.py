"""The bodies of private keys, also of one that was cut short."""

from collections.abc import Iterator
from itertools import islice

from ingest.redact.lines import encoded_word, end_of_encoded, is_encoded, last_word, lines_after
from ingest.redact.looks import starts_redacted
from ingest.redact.patterns import REACH, Rule, Span, lazy, line_before

_KEY_HEADER = lazy(r"(?:Proc-Type|DEK-Info|Version|Comment): ")
_ONE_LINE_KEY = lazy(r"(?> ?[A-Za-z0-9+/=]{16,})++(?: [A-Za-z0-9+/=]+(?= ?-----END))?")
# The headers of an encrypted key, and the blank line after them.
_KEY_HEADERS = 4


def _private_key(text: str, header: int, end: int) -> Iterator[Span]:
    if body := _ONE_LINE_KEY.match(text, end):
        yield body.end() - len(body[0].lstrip()), end_of_encoded(lines_after(text, body.end()), body.end())
        return
    lines = lines_after(text, end)
    for start, line in islice(lines, _KEY_HEADERS + 1):
        (first, last), word = encoded_word(start, line)
        if _KEY_HEADER.search(line, 0, REACH):
            continue
        if is_encoded(word) or starts_redacted(word):
            in_diff = "+" in line_before(text, header)
            if text[first - 1] == "+" and not in_diff:
                first -= 1
            yield first, end_of_encoded(lines, last)
            return
        if "-----" in line:
            return


def _tail(text: str, start: int, _end: int) -> Iterator[Span]:
    """Read upwards from a key's end, for when its start is not shown."""
    spans: list[Span] = []
    end = text.rfind("\n", max(start - REACH, 0), start)
    while end > 0:
        start = text.rfind("\n", max(end - REACH, 0), end) + 1 or max(end - REACH, 0)
        span, word = last_word(start, text[start:end])
        if not is_encoded(word) and (
            spans or not word.rstrip("=").replace("/", "").replace("+", "").isalnum()
        ):
            break
        spans.append(span)
        end = start - 1
    if len(spans) > 1:
        yield spans[-1][0], spans[0][1]


RULES = [
    Rule(r"-----END[A-Z0-9 ]* PRIVATE KEY-----", _tail),
    Rule(r"-----BEGIN[A-Z0-9 ]* PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d", _private_key),
]
