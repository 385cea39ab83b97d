"""Which call each part of a script's output belongs to, by the way that the script prints."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, TypeGuard

from ingest.actions.code_mode.script import SPREAD, Json, Part, Print, Returned, Script, Text, Unknown
from ingest.formats.shared.envelopes import Result, from_fields, from_value, without_envelopes
from ingest.formats.shared.values import as_text, parsed

# A piece of output, with the call that it comes from, if any.
Piece = tuple[int | None, Result]

# Codex opens a result with this when it has joined the blocks and cut out their middle.
TRUNCATED = "Warning: truncated output"
_STATUS_FIELDS = ("exit_code", "session_id", "wall_time_seconds")
_STATUS = r"(-?[\d.]{1,20}+|[A-Za-z?-]{0,20})"  # a number, or a word such as "undefined"
# Shorter text of the script's own is a heading or a rule between results, and is left out as a header is.
_LABEL_LENGTH = 200
# Real scripts print a few dozen values. Each costs a search of the block.
_MOST_PARTS = 200


class _Unclear(Exception):
    """The output is not what the script's text says, or could be divided in several ways."""


class Printed:
    """Reads a script's output, which may come in several instalments."""

    def __init__(self, script: Script) -> None:
        self._prints: list[Print] | None = script.prints if script.followed and script.calls else None
        shown = {0} if len(script.calls) == 1 else {call for each in script.prints for call in each.calls}
        self._only = shown.pop() if len(shown) == 1 else None

    def results(self, blocks: list[str], is_last: bool) -> dict[int, Result] | None:
        """Give what these blocks tell of each call, or None if the calls cannot be told apart."""
        results: dict[int, Result] = defaultdict(Result)
        try:
            pieces = self._pieces(blocks, is_last)
        except (_Unclear, RecursionError):
            self._prints = None
            if self._only is None:
                return None
            pieces = [(self._only, from_value(block)) for block in blocks]
        call = next((call for call, _ in pieces if call is not None), self._only or 0)
        for owner, result in pieces:
            call = call if owner is None else owner
            results[call].add(result)
        return results

    def _pieces(self, blocks: list[str], is_last: bool) -> list[Piece]:
        if not blocks:
            return []
        if (prints := self._prints) is None:
            raise _Unclear
        if len(blocks) == 1 and blocks[0].startswith(TRUNCATED) and len(prints) > 1:
            if self._only is None:
                raise _Unclear
            blocks = _with_last_line_apart(blocks[0], prints[-1])
        pieces: list[Piece] = []
        spare = len(blocks) - sum(each.certain for each in prints) if is_last else len(blocks)
        place = 0
        for block in blocks:
            while place < len(prints) and not prints[place].certain:
                if spare > 0 and (found := self._optional(prints, place, block)) is not None:
                    spare -= 1
                    break
                place += 1
            else:
                if place == len(prints):
                    raise _Unclear
                found = _read(prints[place], block)
                place += 1
            pieces += found
        self._prints = prints[place:]
        if is_last and any(each.certain for each in self._prints):
            raise _Unclear
        return pieces

    def _optional(self, prints: list[Print], place: int, block: str) -> list[Piece] | None:
        """Read a block as the work of a print that may not have run, if it can be that and no other's."""
        if (found := _attempt(prints[place], block)) is None:
            return None
        is_labelled = any(isinstance(part, str) and part.strip() for part in prints[place].parts)
        for rival in prints[place + 1 : place + _MOST_PARTS]:
            if rival.certain and is_labelled:
                break
            if (
                self._only is None
                and rival.calls - prints[place].calls
                and _attempt(rival, block) is not None
            ):
                raise _Unclear
        return found


def _with_last_line_apart(block: str, last: Print) -> list[str]:
    """Take from the end of joined blocks a line that only says how the command stands."""
    before, _, line = block.rpartition("\n")
    only_status = not any(map(_is_free, last.parts))
    return [before, line] if only_status and _attempt(last, line) is not None else [block]


def _attempt(printed: Print, block: str) -> list[Piece] | None:
    try:
        return _read(printed, block)
    except _Unclear:
        return None


def _read(printed: Print, block: str) -> list[Piece]:
    pieces = list(_divided(printed.parts, block))
    # Words that are printed only in some cases say which case it was.
    return pieces if pieces or printed.certain else [(None, Result([block]))]


def _is_free(part: Part) -> bool:
    """Tell whether a part of a template can be any text."""
    return not isinstance(part, str) and not (isinstance(part, Returned) and part.field in _STATUS_FIELDS)


def _divided(parts: tuple[Part, ...], text: str) -> Iterator[Piece]:
    """Divide text among the parts of the template that made it."""
    if len(parts) > _MOST_PARTS:
        raise _Unclear
    groups = [list(group) for _, group in groupby(parts, _is_free)]
    position = 0
    free: list[Part] = []
    for number, group in enumerate(groups):
        if _is_free(group[0]):
            free = group
            continue
        source = "".join(re.escape(part) if isinstance(part, str) else _STATUS for part in group)
        is_end = number == len(groups) - 1
        pattern = re.compile(source + r"\Z" * is_end)
        found = pattern.search(text, position) if free else pattern.match(text)
        if found is None:
            raise _Unclear
        if free and not is_end and len(pattern.findall(text, position)) != _alike(group, groups[number:]):
            raise _Unclear
        if free:
            yield from _free(free, text[position : found.start()])
        statuses = (part for part in group if isinstance(part, Returned))
        for part, value in zip(statuses, found.groups(), strict=True):
            yield part.call, from_fields({part.field: value})
        if len(found[0]) > _LABEL_LENGTH:
            yield None, Result([found[0]])
        position, free = found.end(), []
    if free:
        yield from _free(free, text[position:])
    elif position != len(text):
        raise _Unclear


def _alike(group: list[Part], groups: list[list[Part]]) -> int:
    """Count the groups that print the same words as this one."""
    words = [
        [part if isinstance(part, str) else _is_free(part) for part in each] for each in (group, *groups)
    ]
    return words[1:].count(words[0])


def _free(parts: list[Part], text: str) -> Iterator[Piece]:
    if len(parts) == 1 and isinstance(parts[0], Json):
        if isinstance(value := parsed(text), str):
            raise _Unclear
        yield from _walked(parts[0].value, value)
    elif len(parts) == 1:
        yield from _walked(parts[0], text)
    else:
        calls = [part.calls if isinstance(part, Unknown) else {part.call} for part in parts if _is_leaf(part)]
        if len(calls) != len(parts):
            raise _Unclear
        yield from _walked(Unknown(frozenset().union(*calls)), text)


def _is_leaf(part: Part) -> TypeGuard[Unknown | Returned]:
    return isinstance(part, Unknown | Returned)


def _walked(expected: Any, value: Any) -> Iterator[Piece]:
    """Find the calls' results in a value, by the places that the script gave them."""
    if isinstance(expected, Returned):
        yield expected.call, from_fields({expected.field: value}) if expected.field else from_value(value)
    elif isinstance(expected, Unknown):
        if len(expected.calls) > 1:
            raise _Unclear
        yield next(iter(expected.calls), None), without_envelopes(as_text(value))
    elif isinstance(expected, Text) and isinstance(value, str):
        yield from _divided(expected.parts, value)
    elif isinstance(expected, list) and isinstance(value, list) and len(expected) == len(value):
        for each, item in zip(expected, value, strict=True):
            yield from _walked(each, item)
    elif isinstance(expected, dict) and isinstance(value, dict):
        others = {key: item for key, item in value.items() if key not in expected}
        if others and SPREAD not in expected:
            raise _Unclear
        for key, each in expected.items():
            if key in value or key == SPREAD:
                yield from _walked(each, others if key == SPREAD else value[key])
    elif expected != value:
        raise _Unclear
    elif isinstance(value, str) and len(value) > _LABEL_LENGTH:
        yield None, Result([value])
