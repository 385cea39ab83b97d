"""Name what varied between runs. Values that vary together, such as 1.4.0 and v1.4.0, are one parameter."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from msgspec import Struct

from insights.detectors.routine.scripts.words import LIVE, Words, variable

Values = Mapping[int, str]  # by pass

_TOKEN = re.compile(
    rf"{LIVE}[^{LIVE}]*{LIVE}|v(?=\d)|\d+(?:\.\d+)+(?:-(?:rc|alpha|beta)[.\d]*\d)?|[^\W_]+|.", re.S
)
_KEY = re.compile(r"[\w-]+=|[\w./-]+:(?=\w\S*$)")
_LOOKS = {
    "version": r"v?\d+(\.\d+)+([-+][\w.]+)?",
    "date": r"\d{4}-\d\d-\d\d",
    "number": r"\d+",
    "url": r"https?://\S+",
    "file": r"\S*\.[A-Za-z]\w{0,4}",
    "text": r"(?s).*\s.*",
}
_AFTER = {
    r" (commit|tag)\b.* -a?m$": "message",
    r"^git (checkout|switch|merge|rebase|branch|(push|pull)\b.* origin)( -\w)?$": "branch",
    r"^git add\b": "file",
    r"^(cd|mkdir)\b": "folder",
    r" (show|view|close|update|get)$": "id",
}
_TAKEN = ("root", "item", "dry_run", "given", "usage")  # by the script itself


class Slot(Struct):
    """A place in a command where the runs differ."""

    lead: Words  # the fixed words before it
    values: Mapping[int, Words]  # by pass
    many: bool = False  # any number of words
    repeats: bool = False  # the command is run once for each
    text: str = ""  # what stands here in the script, once it is named
    parameter: str = ""


class Parameter(Struct, frozen=True):
    name: str
    example: Words
    many: bool = False
    optional: bool = False


def name_slots(slots: Sequence[Slot]) -> list[Parameter]:
    """Fill the slots in, and return the parameters in the order of their use, with lists last."""
    singles = [(slot, {n: words[0] for n, words in slot.values.items()}) for slot in slots if not slot.many]
    known: dict[str, Values] = {}
    for slot, values in sorted(singles, key=lambda each: sum(map(len, each[1].values())) / len(each[1])):
        if not any(_template(values, core, name) for name, core in known.items()):
            core = _core(values, [other for each, other in singles if each is not slot])
            known[_unique(_name(slot, values, core), list(known))] = core
        slot.parameter, slot.text = next(
            (name, text) for name, core in known.items() if (text := _template(values, core, name))
        )
    used = dict.fromkeys(slot.parameter for slot, _ in singles)
    parameters = [Parameter(name, (known[name][max(known[name])],)) for name in used]
    lists: dict[str, Mapping[int, Words]] = {}
    for slot in (slot for slot in slots if slot.many):
        slot.parameter = next((name for name, values in lists.items() if values == slot.values), "")
        if not slot.parameter:
            slot.parameter = _unique(_list_name(slot), [*known, *lists])
            lists[slot.parameter] = slot.values
            example = next(filter(None, reversed(list(slot.values.values()))))
            parameters.append(Parameter(slot.parameter, example, True, not all(slot.values.values())))
        slot.text = variable("item" if slot.repeats else f"{slot.parameter}[@]")
    return parameters


def _template(values: Values, core: Values, name: str) -> str | None:
    """Find the one word that gives each pass's value from that pass's `core`, if there is one."""
    shared = [number for number in values if number in core]
    if len({values[number] for number in shared}) < 2:
        return None
    first = values[shared[0]]
    part = core[shared[0]]
    for around in (first.split(part), first.split(part, 1), first.rsplit(part, 1)) if part else ():
        is_sound = all(piece.count(LIVE) % 2 == 0 for piece in around)
        if is_sound and all(core[number].join(around) == values[number] for number in shared):
            return variable(name).join(around)
    return variable(name) if all(core[number] == values[number] for number in shared) and not part else None


def _core(values: Values, others: Sequence[Values]) -> Values:
    """Choose the part of the values that the caller should give: no less than explains the others."""
    tokens = [_TOKEN.findall(value) for value in values.values()]
    start = _shared_start(tokens)
    end = _shared_start([each[start:][::-1] for each in tokens])
    least = {n: "".join(each[start : len(each) - end]) for n, each in zip(values, tokens, strict=True)}
    if all(re.fullmatch(_LOOKS["version"], value) for value in least.values()):
        return least
    keys = {key[0] if (key := _KEY.match(value)) else "" for value in values.values()}
    key_length = len(keys.pop()) if len(keys) == 1 else 0
    unkeyed = {number: value[key_length:] for number, value in values.items()}
    return max(
        (core for core in (unkeyed, least, values) if _template(values, core, "")),
        key=lambda core: sum(bool(_template(other, core, "")) for other in others),
    )


def _shared_start(lists: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))))


def _looks_like(values: Sequence[str]) -> str | None:
    return next((name for name, look in _LOOKS.items() if all(re.fullmatch(look, v) for v in values)), None)


def _by_position(lead: Words) -> str | None:
    if lead and (option := re.fullmatch(r"--([A-Za-z][\w-]*)", lead[-1])):
        return option[1]
    return next((name for place, name in _AFTER.items() if re.search(place, " ".join(lead))), None)


def _name(slot: Slot, values: Values, core: Values) -> str:
    look = _looks_like(list(core.values()))
    key = re.match(r"-*([A-Za-z][\w-]*)=", next(iter(values.values())))
    if look == "version":
        return look
    return (key and key[1]) or _by_position(slot.lead) or look or f"{_verb(slot.lead)}_argument"


def _list_name(slot: Slot) -> str:
    if _verb(slot.lead) == "add" and slot.lead[0] == "git":
        return "files"
    is_files = _looks_like([word for words in slot.values.values() for word in words]) == "file"
    return f"{_verb(slot.lead)}_{'files' if is_files else 'arguments'}"


def _verb(lead: Words) -> str:
    return next((word for word in reversed(lead) if word.isascii() and word.isalpha()), "command")


def _unique(name: str, taken: Sequence[str]) -> str:
    name = re.sub("[^a-z0-9]+", "_", name.lower())[:30]
    numbered = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 3)))
    return next(each for each in numbered if each not in (*taken, *_TAKEN))
