"""Make parameters of what varied. Values that vary together, such as 1.4.0 and v1.4.0, are one."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct

from ingest.lazy import lazy
from insights.detectors.routine.scripts.columns import Column
from insights.detectors.routine.scripts.names import VERSION, name_for
from insights.detectors.routine.scripts.words import LIVE, REMEMBERED_LINES, UNLIKE, NotPlain, Words, variable

Values = Mapping[int, str]  # by pass

_TOKEN = lazy(rf"{LIVE}[^{LIVE}]*{LIVE}|v(?=\d)|\d+(?:\.\d+)+(?:-(?:rc|alpha|beta)[.\d]*\d)?|[^\W_]+|.", re.S)
_KEY = lazy(r"[\w-]+=|[\w./-]+:(?=\w\S*$)")
_TAKEN = ("root", "item", "dry_run", "given", "usage", "help")  # by the script itself


class Parameter(Struct):
    name: str
    values: Mapping[int, Words]  # by pass, without those that gave none
    many: bool = False
    optional: bool = False
    switch: bool = False  # it takes no value
    flag: str = ""  # the script's option for it, unless it is given by position


def parameters_for(columns: Sequence[Column]) -> list[Parameter]:
    """Fill in the columns that vary, and return their parameters in the order of their use."""
    singles = [(each, {n: words[0] for n, words in each.values.items()}) for each in columns if not each.many]
    known: dict[str, Values] = {}
    found: dict[str, Parameter] = {}
    for column, values in sorted(singles, key=lambda each: sum(map(len, each[1].values())) / len(each[1])):
        if not any(_template(values, core, name) for name, core in known.items()):
            core = _core(values, [other for each, other in singles if each is not column])
            name = _unique(_name(column, list(core.values())), column, list(known))
            known[name] = core
            found[name] = Parameter(
                name, {n: (value,) for n, value in core.items()}, optional=column.optional
            )
        column.parameter, column.text = next(
            (name, text) for name, core in known.items() if (text := _template(values, core, name))
        )
    for column in columns:
        if not column.many and _takes_files(column, columns):
            column.many = True
            del found[column.parameter]
        if column.many:
            same = (name for name, each in found.items() if each.many and each.values == column.values)
            column.parameter = next(same, "") or _add_list(column, found)
            column.text = variable("item" if column.repeats else f"{column.parameter}[@]")
    return [found[name] for name in dict.fromkeys(column.parameter for column in columns)]


def _takes_files(column: Column, columns: Sequence[Column]) -> bool:
    """Whether `git add` was given one file each time, where the next caller may have several."""
    is_alone = sum(each.parameter == column.parameter for each in columns) == 1
    return is_alone and column.lead.startswith("git add") and column.text == variable("file")


def _add_list(column: Column, found: dict[str, Parameter]) -> str:
    name = _name(column, [word for words in column.values.values() for word in words])
    name = _unique(re.sub("(?<=ch)$", "e", name).removesuffix("s") + "s", column, list(found))
    found[name] = Parameter(name, column.values, many=True, optional=column.optional)
    return name


def _template(values: Values, core: Values, name: str) -> str | None:
    """Find the one word that gives each pass's value from that pass's `core`, if there is one."""
    if values.keys() != core.keys() or not all(core.values()):
        return variable(name) if values == core else None
    first, part = (each[min(values)] for each in (values, core))
    for around in (first.split(part), first.split(part, 1), first.rsplit(part, 1)):
        is_sound = len(around) > 1 and all(piece.count(LIVE) % 2 == 0 for piece in around)
        if is_sound and all(core[number].join(around) == values[number] for number in values):
            return variable(name).join(around)
    return None


def _core(values: Values, others: Sequence[Values]) -> Values:
    """Choose the part of the values that the caller should give: no less than explains the others."""
    tokens = list(map(_tokens, values.values()))
    start = _shared_start(tokens)
    end = _shared_start([each[start:][::-1] for each in tokens])
    least = {n: "".join(each[start : len(each) - end]) for n, each in zip(values, tokens, strict=True)}
    if all(re.fullmatch(VERSION, value) for value in least.values()):
        return least
    keys = {key[0] if (key := _KEY.match(value)) else "" for value in values.values()}
    key_length = len(keys.pop()) if len(keys) == 1 else 0
    unkeyed = {number: value[key_length:] for number, value in values.items()}
    return max(
        (core for core in (unkeyed, least, values) if _template(values, core, "")),
        key=lambda core: sum(bool(_template(other, core, "")) for other in others),
    )


@lru_cache(maxsize=REMEMBERED_LINES)
def _tokens(value: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(value))


def _shared_start(lists: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))))


def _name(column: Column, values: Sequence[str]) -> str:
    if name := name_for(column.lead, column.option, values):
        is_part = not any(words[0] in values for words in column.values.values())
        return "tag" if name == "image" and is_part else name  # as in `shop:TAG`
    raise NotPlain(UNLIKE)


def _unique(name: str, column: Column, taken: Sequence[str]) -> str:
    """Tell a name from an earlier one by its command, as in `push_branch`, or failing that by a number."""
    verbs = re.findall(r"(?<![^ :])[a-z][a-z\d]*(?![^ :])", column.lead)
    choices = [name, *(f"{verb}_{name}" for verb in reversed(verbs) if verb not in name)]
    choices += [f"{name}_{number}" for number in range(2, len(taken) + 3)]
    stems = {each.removesuffix("s") for each in (*taken, *_TAKEN)}
    return next(each for each in choices if each.removesuffix("s") not in stems)
