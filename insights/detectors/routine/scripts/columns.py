"""Lay one command's words from several passes side by side, to see what stayed the same and what varied."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from insights.detectors.routine.scripts.names import option_name
from insights.detectors.routine.scripts.words import (
    GLOB,
    INPUT,
    LIVE,
    REMEMBERED_LINES,
    Words,
    command_in,
    segments,
)

_COPIERS = ("cp", "mv", "ln", "scp", "rsync")
_REMOTES = ("origin", "upstream")


class Column(Struct):
    """A place in a command, with what each pass had there. A pass that had nothing is left out."""

    values: Mapping[int, Words]
    varies: bool = False
    option: str = ""  # that the value belongs to
    many: bool = False  # any number of words
    repeats: bool = False  # the command is run once for each
    optional: bool = False
    lead: str = ""  # the fixed words before it, from the program on
    text: str = ""  # what stands here in the script
    parameter: str = ""


class _Unit(NamedTuple):
    """An argument, or an option with its value."""

    option: str  # empty for an argument. With a value such as `a=1`, it ends in `a=`
    words: Words


Rows = Mapping[int, Sequence[_Unit]]  # by pass


def columns(lines: Mapping[int, Words]) -> list[Column]:
    """Align lines that have the same programs and operators."""
    aligned: list[Column] = []
    lead: list[str] = []
    for parts in zip(*map(segments, lines.values()), strict=True):
        command = command_in(parts[0])
        context = " ".join(command or lead)
        rows = {number: _units(part, context) for number, part in zip(lines, parts, strict=True)}
        if parts[0][0] != INPUT:  # which is named for the command that reads it
            lead = [] if command else [">"]
        found = _align(rows, len(lines))
        if command[:2] == ["git", "add"]:
            found = list(_one_list(found))
        elif command and command[0] in _COPIERS:
            found[-1:] = _with_destination(found[-1])
        for column in found:
            column.optional, column.lead = len(column.values) < len(lines), " ".join(lead)
            if not column.varies:
                (column.text,) = next(iter(column.values.values()))
                if lead or [column.text] == command[:1]:
                    lead.append(column.text)
            aligned.append(column)
    return aligned


def _one_list(found: Sequence[Column]) -> Iterator[Column]:
    """Take into a list the files beside it, which all passes happened to have."""
    for is_file, alike in groupby(found, _holds_files):
        together = list(alike)
        is_ragged = len({len(column.values) for column in together}) > 1
        if is_file and (is_ragged or any(column.many for column in together)):
            numbers = sorted({number for column in together for number in column.values})
            values = {n: tuple(word for each in together for word in each.values.get(n, ())) for n in numbers}
            together = [Column(values, varies=True, many=True)]
        yield from together


def _with_destination(last: Column) -> list[Column]:
    """Take from the end of a list the place that its files are copied to."""
    if not last.many or min(map(len, last.values.values())) < 2:
        return [last]
    sources = Column({number: words[:-1] for number, words in last.values.items()}, varies=True, many=True)
    return [sources, Column({n: words[-1:] for n, words in last.values.items()}, True, "--destination")]


def _holds_files(column: Column) -> bool:
    is_path = bool(re.search(r"\w[./]\w", next(iter(column.values.values()))[0]))
    return not column.option and (column.varies or is_path)


def options_of(line: Words) -> Words:
    return tuple(unit.option for unit in _units(line, " ".join(line)) if unit.option)


@lru_cache(maxsize=REMEMBERED_LINES)
def _units(words: Words, command: str) -> tuple[_Unit, ...]:
    return tuple(_paired(words, command))


def _paired(words: Words, command: str) -> Iterator[_Unit]:
    rest = list(reversed(words))
    while rest:
        word = rest.pop()
        if keyed := re.match(r"-*[A-Za-z_][\w-]*=", word):
            yield _Unit(keyed[0], (word,))
        elif word == INPUT:
            yield _Unit(word.strip(LIVE), (word, rest.pop()))
        elif not re.fullmatch(r"-\S+", word) or (
            word in ("-A", "--all", "-u") and command.startswith("git add")
        ):
            yield _Unit("", (word,))
        elif rest and not re.fullmatch(r"-\S+", rest[-1]) and option_name(command, word):
            keyed = re.match(r"[A-Za-z_]\w*=", rest[-1]) if len(word) == 2 and word != "-m" else None
            yield _Unit(f"{word} {keyed[0]}" if keyed else word, (word, rest.pop()))
        else:
            yield _Unit(word, (word,))


def _align(rows: Rows, total: int) -> list[Column]:
    rows = {number: row for number, row in rows.items() if row}
    if not rows:
        return []
    start: list[Column] = []
    end: list[Column] = []
    for edge, found in ((0, start), (-1, end)):
        while all(rows.values()) and _is_shared([row[edge] for row in rows.values()], len(rows) == total):
            found += _same({number: row[edge] for number, row in rows.items()}, total)[:: edge or 1]
            rows = {number: row[:-1] if edge else row[1:] for number, row in rows.items()}
    if start or end:
        return [*start, *_align(rows, total), *reversed(end)]
    counts = Counter(key for row in rows.values() for key in dict.fromkeys(map(_key, row)) if key[0])
    return _around(counts.most_common(1)[0][0], rows, total) if counts else _arguments(rows, total)


def _key(unit: _Unit) -> tuple[str, int]:
    return unit.option, len(unit.words)


def _is_shared(units: Sequence[_Unit], in_all: bool) -> bool:
    """Whether these are one option, or one fixed word. What only some passes had may agree by chance."""
    if units[0].option:
        return len(set(map(_key, units))) == 1
    return len(set(units)) == 1 and (in_all or units[0].words[0] in _REMOTES)


def _same(units: Mapping[int, _Unit], total: int) -> list[Column]:
    """Make the columns of an option or a word that these passes share."""
    first = next(iter(units.values()))
    *fixed, last = (
        {number: unit.words[at : at + 1] for number, unit in units.items()} for at in range(len(first.words))
    )
    has_value = bool(fixed) or first.option.endswith("=")
    varies = len(set(last.values())) > 1 or (has_value and len(units) < total)
    return [*map(Column, fixed), Column(last, varies, first.option)]


def _around(key: tuple[str, int], rows: Rows, total: int) -> list[Column]:
    """Align an option, what comes before it, and what comes after."""
    places = {
        number: keys.index(key) for number, row in rows.items() if key in (keys := list(map(_key, row)))
    }
    first, at = next(iter(places.items()))
    ahead = sum(not unit.option for unit in rows[first][:at])
    is_last = ahead and all(unit.option for number, at in places.items() for unit in rows[number][at:])
    before, after = {}, {}
    for number, row in rows.items():
        arguments = [at for at, unit in enumerate(row) if not unit.option]
        cut = places.get(number, len(row) if is_last or len(arguments) <= ahead else arguments[ahead])
        before[number], after[number] = row[:cut], row[cut + (number in places) :]
    shared = _same({number: rows[number][at] for number, at in places.items()}, total)
    return [*_align(before, total), *shared, *_align(after, total)]


def _arguments(rows: Rows, total: int) -> list[Column]:
    values = {number: tuple(unit.words[0] for unit in row) for number, row in rows.items()}
    every = [word for words in values.values() for word in words]
    lengths = set(map(len, values.values()))
    places = list(zip(*values.values(), strict=False))
    endings = {tuple(sorted({word.rpartition(".")[2] for word in place})) for place in places}
    # Several files of one sort are a list, even if each pass had as many.
    is_list = len(places) > 1 and (
        len(rows) < total or (all("." in word for word in every) and len(endings) < 3)
    )
    if len(lengths) > 1 or is_list or any(GLOB in word or word.startswith("-") for word in every):
        return [Column(values, varies=True, many=True)]
    return [
        Column(
            {number: (word,) for number, word in zip(values, place, strict=True)},
            len(set(place)) > 1 or len(rows) < total,
        )
        for place in places
    ]
