"""Keep an answer small, and say how to get the rest."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from insights.mcp.api import Unanswered
from insights.mcp.size import size

# Answers stay under 2,000 tokens. The rest is for the notice, the last line, and letters in random order.
_PAGE_TOKENS = 1500


class Page(NamedTuple):
    lines: list[str]
    is_last: bool


def listing(
    head: Sequence[str], rows: Sequence[str], offset: int, goes_on: bool, call: str = "the same call with "
) -> str:
    """Give the head and the rows that fit. They begin at `offset`, in a list that perhaps `goes_on`."""
    lines, room = list(head), _PAGE_TOKENS - size("\n".join(head))
    for row in rows:
        if (room := room - size(row) - 1) < 0:
            break
        lines.append(row)
    shown = len(lines) - len(head)
    if goes_on or shown < len(rows):
        lines.append(f"More: {call}offset={offset + shown}")
    return "\n".join(lines)


def page_of(lines: Iterable[str], number: int) -> Page:
    """Give one page of a long text, counted from 1. No line may be longer than a page."""
    shown, count, room = [], 1, _PAGE_TOKENS
    for line in lines:
        needed = size(line) + 1
        if needed > room:
            count, room = count + 1, _PAGE_TOKENS
        room -= needed
        if count == number:
            shown.append(line)
    if number > count:
        raise Unanswered(f"There is no page {number}. The last is {count}.")
    if count > 1:
        shown.insert(0, f"Page {number} of {count}.")
    if number < count:
        shown.append(f"More: the same call with page={number + 1}")
    return Page(shown, number == count)


def document(lines: Iterable[str], number: int) -> str:
    return "\n".join(page_of(lines, number).lines)
