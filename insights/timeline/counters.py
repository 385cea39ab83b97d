"""Find the ids and counters in the results that one call got, time after time.

One result cannot show whether its `41` is news. A series can: by what the value is called, how it moves, and
what the call is for. Progress, and the figure that was asked for, are never taken for counters.
"""

import re
from collections.abc import Sequence, Set
from itertools import islice, pairwise
from typing import NamedTuple

from ingest.actions.shapes import names
from ingest.lazy import lazy
from insights.timeline.masking import MASK
from insights.timeline.roles import LOOKING, Role, parts_of
from insights.timeline.under_way import is_under_way
from insights.timeline.words import MOST_CHANGING, cut

# Results in which a value must have changed, if its name says that it is an id or a counter.
FEWEST = 3
# And if only its behaviour says so. Five chance figures rise in a row once in 120 times.
FEWEST_UNNAMED = 5
# An id or a counter is new in nearly every result. A value that changes now and then tells of an event.
_NEARLY_ALL = 0.75

_PROGRESS = names("""
    progress percent percentage pct done complete completed finished processed passed failed failing errors
    downloaded uploaded transferred copied written page offset cursor next step stage phase epoch iteration
    batch chunk shard part line row item frame level score image migration
""")
# They count the asking itself, or what it costs.
_METERS = names("""
    attempt attempts try tries retry retries call calls poll polls invocation invocations heartbeat tokens
    cost usd spend spent budget quota credits ratelimit elapsed uptime age clock seq sequence nonce
""")
_TIME_SPENT = names("seconds secs minutes")
# They name the asking itself, or the process that it started. Any other id may name what was found.
_OWN_IDS = names("""
    request req response trace query pid session process shell ref reference receipt incident
""")
_IDS = names("id uid sid pid ref reference receipt confirmation handle ticket job session process incident")
# Where a look finds one of these higher, something has happened.
_VERSIONS = names("version revision rev generation block build")
_QUANTITIES = names("""
    count total sum size length depth amount quantity qty balance price value result answer number index
    position x y height width volume zoom temperature rate load usage memory cpu current now
    b kb mb gb kib mib gib k m
""")
_QUEUED = names("queue queued position pending backlog ahead")
# Beside one of these, a number that rises is on its way somewhere.
_HAS_AN_END = lazy(r"total|remaining|\beta\b|target|expected|\b(?!\w*thing|during)[a-z]{3,20}ing\b", re.I)
# Such a result lists nothing, or opens by saying that it has nothing.
_FOUND_NOTHING = lazy(r"\A[^\[]{0,120}\[\][^\[]{0,120}\Z|\A\W*(?:no|not|nothing|error)\b", re.I)
_NUMBERED = lazy(r"(.{0,40}?)(\d{1,18}(?:,\d{3}){0,5}(?:\.\d{1,18})?)")
_RANDOM = lazy(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{5,}")
_SHARE = lazy(r" ?%| ?/ ?\d| (?:out )?of \d")
_JOINS_A_NAME = lazy(r"""\\?["']?[ \t]*[:=(>]?[ \t]*\\?["'$]?""")
# A number this large on a receipt is an id, whichever way it moves.
_LEAST_ID = 1_000
# With fewer words beside it, a number is the answer.
_FEWEST_WORDS = 3


class Column(NamedTuple):
    """The words that stand at one place in each result."""

    values: tuple[str, ...]
    name: list[str]  # the words just before them, and any that they start with
    unit: str  # the word just after
    is_share: bool  # it is given as a part of a whole
    numbers: list[float]  # empty unless all are numbers

    @property
    def bare(self) -> tuple[str, ...]:
        """The values as a call would give them: `41` for `#41`."""
        return tuple(value.lstrip(MASK) for value in self.values)


class Asking(NamedTuple):
    """What is known of the call that got the results."""

    role: Role
    words: Set[str]  # that say what it does
    is_alone: bool  # no other call between its repeats changed anything


def changing(results: Sequence[list[str]]) -> dict[int, Column]:
    """Find, by their place, the words that are new in nearly all of these results, which have one layout."""
    least = max(FEWEST, _NEARLY_ALL * len(results))
    differing = {
        place: values
        for place, values in enumerate(zip(*results, strict=True))
        if place % 2 and len(set(values)) > 1
    }
    if len(set(differing.values())) > MOST_CHANGING:
        return {}
    return {
        place: _column(results[0], place, values)
        for place, values in differing.items()
        if len(set(values)) >= least
    }


def _column(parts: list[str], place: int, values: tuple[str, ...]) -> Column:
    before = []
    if place > 1 and _JOINS_A_NAME.fullmatch(parts[place - 1]):
        before = (
            parts[place - 4 : place - 1 : 2] if place > 3 and parts[place - 3] == " " else [parts[place - 2]]
        )
    found = [match for value in values if (match := _NUMBERED.fullmatch(value))]
    numbered = len(found) == len(values) and len({match[1] for match in found}) == 1
    start = found[0][1] if numbered else ""
    after = "".join(parts[place + 1 : place + 5])
    return Column(
        values,
        name=parts_of(" ".join([*before, start])) + (["id"] if MASK in start else []),
        unit=parts[place + 2].lower() if parts[place + 1] == " " and place + 2 < len(parts) else "",
        is_share=bool(_SHARE.match(after)),
        numbers=[float(match[2].replace(",", "")) for match in found] if numbered else [],
    )


def is_meter(column: Column) -> bool:
    """Whether the values count the calls themselves, or what those have used up."""
    words = {*column.name, column.unit}
    is_named = bool(words & _METERS) or words >= {"rate", "limit"}
    if words & _PROGRESS:
        return False
    if _rises(column.numbers):
        return is_named or bool(words & _TIME_SPENT)
    return is_named and _rises(column.numbers[::-1])


def is_noise(column: Column, asking: Asking, result: str) -> bool:
    """Whether the values are ids or counters. `result` is any one of the results."""
    words = {*column.name, column.unit}
    if is_meter(column):
        return asking.role is Role.ACTS or not _is_asked_for(words & _METERS, asking)
    if asking.role in (Role.MOVES_ON, Role.FOLLOWS) or column.is_share:
        return False
    if asking.role is Role.FINDS_PROCESS:
        return bool(column.numbers)
    if _is_id(column):
        return asking.role is Role.ACTS or _names_no_find(column, asking, result)
    if len(column.values) < FEWEST_UNNAMED or words & _PROGRESS or _is_plural(column.unit):
        return False
    if asking.role is Role.ACTS:
        return _is_receipt(column)
    only_looks = asking.is_alone and not asking.words.isdisjoint(LOOKING)
    return only_looks and not _is_asked_for(words, asking) and _merely_rises(column, result)


def piles_up(column: Column) -> bool:
    """Whether the values, beside the receipts for what a call sent, only count those: a place in a queue."""
    words = {*column.name, column.unit}
    if column.is_share or words & _PROGRESS or not _is_whole(column):
        return False
    return _counts_the_calls(column) or (bool(words & _QUEUED) and _rises(column.numbers))


def without_named(result: str, asking: Asking) -> str:
    """Mask the numbers that one result, with no others beside it, shows to be ids or counters."""
    parts = cut(result)
    numbers = [n for n in range(1, len(parts), 2) if _NUMBERED.fullmatch(parts[n])]
    named = (n for n in numbers if is_noise(_column(parts, n, (parts[n],)), asking, result))
    if len(noise := set(islice(named, MOST_CHANGING + 1))) > MOST_CHANGING:
        return result
    return "".join(MASK if n in noise else part for n, part in enumerate(parts))


def _is_asked_for(words: Set[str], asking: Asking) -> bool:
    asked = {word.removesuffix("s") for word in asking.words} - {"poll", "call", "check", "retry"}
    return any(word.removesuffix("s") in asked for word in words)


def _names_no_find(column: Column, asking: Asking, result: str) -> bool:
    """Whether an id is that of the request or of work that it began, and not of one more item found."""
    if _FOUND_NOTHING.search(result):
        return True
    if len(parts_of(result)) < _FEWEST_WORDS:
        return False
    is_own = not _OWN_IDS.isdisjoint(column.name[-2:])
    return is_own or (asking.words.isdisjoint(LOOKING) and is_under_way(result))


def _is_id(column: Column) -> bool:
    if not column.name or column.name[-1] not in _IDS or _is_plural(column.unit):
        return False
    if column.name[-1] == "id" and not column.numbers:
        return True
    if column.numbers:
        return column.name[-1] != "id" or _PROGRESS.isdisjoint(column.name[-2:])
    # After "job" or "session", a plain word is more likely a state.
    return all(not value.isalpha() for value in column.values)


def _is_receipt(column: Column) -> bool:
    """Whether values with no telling name, given for something sent or made, number what was sent or made."""
    if not column.numbers:
        return all(map(_RANDOM.fullmatch, column.values))
    if not _QUANTITIES.isdisjoint({*column.name[-1:], column.unit} - {"number", "result"}):
        return False
    if column.name and _is_plural(column.name[-1]):
        return False
    return _is_whole(column) and (_rises(column.numbers) or _wanders_high(column.numbers))


def _merely_rises(column: Column, result: str) -> bool:
    """Whether a number with no telling name goes up beside an answer that stays, and leads nowhere."""
    if not (column.name and _is_whole(column) and _rises(column.numbers)):
        return False
    if len(parts_of(result)) - len(column.name) < _FEWEST_WORDS:
        return False
    if is_under_way(result) or _HAS_AN_END.search(result):
        return False
    last = column.name[-1]
    if last in _VERSIONS or last.endswith("ed") or column.unit.endswith("ed"):
        return False
    if _counts_the_calls(column):
        return _QUANTITIES.isdisjoint({last, column.unit} - {"count", "number"})
    return _QUANTITIES.isdisjoint({*column.name, column.unit}) and not _is_plural(last)


def _counts_the_calls(column: Column) -> bool:
    return all(after - before == 1 for before, after in pairwise(column.numbers))


def _rises(numbers: Sequence[float]) -> bool:
    return bool(numbers) and all(before <= after for before, after in pairwise(numbers))


def _wanders_high(numbers: Sequence[float]) -> bool:
    return min(numbers) >= _LEAST_ID and not _rises(numbers[::-1])


def _is_whole(column: Column) -> bool:
    return bool(column.numbers) and all(number.is_integer() for number in column.numbers)


def _is_plural(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us"))
