"""Work out a script from the passes through a routine, and check that it would repeat them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from ingest.actions.shapes import shape_of
from insights.detectors.routine.finding import Performed
from insights.detectors.routine.scripts.columns import Column, columns, options_of
from insights.detectors.routine.scripts.commands import Command, Part, Plan, repeats
from insights.detectors.routine.scripts.lines import Line, essentials, is_absolute, read, shape
from insights.detectors.routine.scripts.parameters import Parameter, parameters_for
from insights.detectors.routine.scripts.words import (
    REMEMBERED_LINES,
    UNLIKE,
    NotPlain,
    Words,
    command_in,
    is_operator,
    segments,
)

# With more, calling the script is as much work as typing the commands.
MOST_PARAMETERS = 5
# A parameter that fewer passes needed is more to read than it is worth.
_RARE = 0.1
# The search begins from each of the commonest forms, since the very commonest may fit no other.
_STARTS = 3
_OWN_FLAGS = ("--dry-run", "--help", "-h", "--")

Passes = Mapping[int, Sequence[Line]]


def plan(passes: Sequence[Sequence[Performed]], folders: Sequence[str]) -> Plan:
    """Find the script that repeats the shell commands of most passes.

    Raises `NotPlain` unless it repeats two of them, and at least half.
    """
    usable, refusal = {}, NotPlain(UNLIKE)
    for number, steps in enumerate(passes):
        try:
            usable[number] = read(steps, folders)
        except NotPlain as error:
            refusal = error
    needed = max(2, len(passes) / 2)
    if len(usable) < needed:
        raise refusal
    best = _widest(usable)
    if not best or len(best.passes) < len(usable):
        bare = _widest({number: essentials(lines) for number, lines in usable.items()})
        if bare and (not best or len(bare.passes) > len(best.passes)):
            best = bare
            every = (shape(line.words) for number in bare.passes for line in usable[number])
            kept = {shape(command.words) for command in bare.commands}
            best.left_out = [each for each in dict.fromkeys(every) if each not in kept]
    if not best or len(best.passes) < needed:
        raise NotPlain(UNLIKE)
    return best


def given_back(
    planned: Plan,
    passes: Sequence[Sequence[Performed]],
    others: Iterable[Sequence[Performed]],
    folders: Sequence[str],
) -> int:
    """Count the `others` whose commands the plan for `passes` gives, however they were grouped."""
    own = {number: essentials(read(passes[number], folders)) for number in planned.passes}
    bare, count = _with(None, own, own), 0
    repeated = [passes[number] for number in own]
    for steps in others:
        if steps in repeated:
            count += 1
        elif bare:
            with suppress(NotPlain, ValueError):  # it has more lines, or fewer
                pairs = zip(essentials(read(steps, folders)), bare.commands, strict=True)
                lines = [line._replace(step=command.step) for line, command in pairs]
                wider = _with(bare, [len(passes)], {**own, len(passes): lines})
                count += bool(wider and wider.commands == bare.commands)
    return count


def _widest(passes: Passes) -> Plan | None:
    """Begin with one form of the routine, and take in each other pass that a script can repeat as well."""
    forms = defaultdict(list)
    for number, lines in reversed(list(passes.items())):
        forms[tuple((_skeleton(line), options_of(line.words)) for line in lines)].append(number)
    groups = sorted(forms.values(), key=len, reverse=True)
    best = None
    for start in groups[:_STARTS]:
        if best and (len(best.passes) == len(passes) or set(start) <= set(best.passes)):
            continue
        grown = None
        for group in [start, *(each for each in groups if each is not start)]:
            whole = _with(grown, group, passes)
            for number in group if not whole and len(group) > 1 else ():
                grown = _with(grown, [number], passes) or grown
            grown = whole or grown
        while grown and (rare := _rare(grown)):
            grown = _with(None, set(grown.passes) - rare, passes)
        if grown and (not best or len(grown.passes) > len(best.passes)):
            best = grown
    return best


def _with(planned: Plan | None, more: Iterable[int], passes: Passes) -> Plan | None:
    chosen = {number: passes[number] for number in sorted([*(planned.passes if planned else ()), *more])}
    with suppress(NotPlain):
        wider = _fit(chosen)
        if all(repeats(wider, number, lines) for number, lines in chosen.items()):
            return wider
    return None


def _rare(planned: Plan) -> set[int]:
    """Pick the few passes, if any, without which a parameter could go, or need not be optional."""
    for each in planned.parameters:
        values = {number: each.values.get(number, ()) for number in planned.passes}
        for told in (values, {number: value[:0] if value else ("",) for number, value in values.items()}):
            ((usual, count),) = Counter(told.values()).most_common(1)
            if 0 < len(told) - count < _RARE * len(told):
                return {number for number, value in told.items() if value != usual}
    return set()


def _fit(passes: Passes) -> Plan:
    """Make the one script for all these passes."""
    drafts = [
        (step, _folder(lines), line)
        for step in sorted({line.step for lines in passes.values() for line in lines})
        for lines, line in _step(
            {n: [each for each in lines if each.step == step] for n, lines in passes.items()}
        )
    ]
    varying = [column for _, folder, line in drafts for column in (folder, *line) if column.varies]
    if not drafts or len(varying) > 3 * MOST_PARAMETERS:
        raise NotPlain(UNLIKE)
    parameters = parameters_for(varying)
    commands = [
        Command(
            step,
            folder.text,
            is_absolute(next(iter(folder.values.values()))[0]),
            tuple(_parts(line, parameters)),
            "".join(column.parameter for column in line if column.repeats),
        )
        for step, folder, line in drafts
    ]
    _give_flags(parameters)
    return Plan(commands, parameters, list(passes))


@lru_cache(maxsize=REMEMBERED_LINES)
def _skeleton(line: Line) -> Words:
    """What a parameter may not change: the programs, their subcommands and the operators."""
    commands = filter(None, map(command_in, segments(line.words)))
    programs = (word for command in commands for word in (command[0], shape_of(command)[0]))
    return (*programs, *filter(is_operator, line.words), str(is_absolute(line.folder)))


def _step(passes: Passes) -> Iterator[tuple[Mapping[int, Line], list[Column]]]:
    """Align the lines of one step. Gives each line as the passes had it, and its columns."""
    skeletons = {tuple(map(_skeleton, lines)) for lines in passes.values()}
    if len(skeletons) == 1:
        for lines in zip(*passes.values(), strict=True):
            by_pass = dict(zip(passes, lines, strict=True))
            yield by_pass, columns({number: line.words for number, line in by_pass.items()})
    elif len({each for skeleton in skeletons for each in skeleton}) == 1 and all(passes.values()):
        yield {number: lines[0] for number, lines in passes.items()}, _for_each(passes)
    else:
        raise NotPlain(UNLIKE)


def _for_each(passes: Passes) -> list[Column]:
    """Recognise one command that was made once for each of several files or the like."""
    every = [(number, line.words) for number, lines in passes.items() for line in lines]
    line = columns(dict(enumerate(words for _, words in every)))
    varying = [column for column in line if column.varies or column.optional]
    if len(varying) != 1 or varying[0].many or varying[0].optional:
        raise NotPlain(UNLIKE)
    values: dict[int, Words] = defaultdict(tuple)
    for at, (number, _) in enumerate(every):
        values[number] += varying[0].values[at]
    varying[0].values, varying[0].many, varying[0].repeats = dict(values), True, True
    return line


def _folder(lines: Mapping[int, Line]) -> Column:
    values = {number: (line.folder,) for number, line in lines.items()}
    return Column(values, len(set(values.values())) > 1, lead="cd", text=next(iter(lines.values())).folder)


def _parts(line: Sequence[Column], parameters: list[Parameter]) -> Iterator[Part]:
    """Group a command's words by the parameter that they depend on, and add a switch where they have none."""
    # Values that no pass gave together are two uses of a command, such as `checkout -b A` and `checkout B`.
    given = [set(column.values) for column in line if column.optional and column.varies]
    if any(one.isdisjoint(other) for one in given for other in given):
        raise NotPlain(UNLIKE)
    for passes, alike in groupby(line, lambda column: set(column.values) if column.optional else None):
        words: list[str] = []
        for column in alike:
            if not column.lead and (passes or (column.varies and not _may_precede(column))):
                raise NotPlain(UNLIKE)
            words.append(column.text)
            if passes and column.varies:
                yield Part(tuple(words), column.parameter)
                words = []
        if words:
            yield Part(tuple(words), _switch(words[-1], passes, parameters) if passes else "")


def _may_precede(column: Column) -> bool:
    """Whether what varies before the program is a variable's value, or a number such as `timeout` takes."""
    is_number = all(word[:1].isdecimal() for words in column.values.values() for word in words)
    return is_number or (column.option.endswith("=") and column.text.startswith(column.option))


def _switch(flag: str, passes: set[int], parameters: list[Parameter]) -> str:
    values = dict.fromkeys(sorted(passes), (flag,))
    name = "with_" + flag.lstrip("-").replace("-", "_")
    if not re.fullmatch(r"--?[A-Za-z][\w-]*", flag, re.ASCII):
        raise NotPlain(UNLIKE)
    switch = Parameter(name.lower(), values, optional=True, switch=True, flag=flag)
    if switch not in parameters:
        parameters.append(switch)
    return switch.name


def _give_flags(parameters: Sequence[Parameter]) -> None:
    """Choose what is given by position: each single value that is always needed, and then one list."""
    lists = [each for each in parameters if each.many]
    rest = min(lists, key=lambda each: (each.optional, each.name != "files"), default=None)
    for each in parameters:
        if (each.optional or each.many) and not each.switch and each is not rest:
            each.flag = "--" + each.name.replace("_", "-")
    flags = [*_OWN_FLAGS, *(each.flag for each in parameters if each.flag)]
    is_clear = len(set(flags)) == len(flags) and len({each.name for each in parameters}) == len(parameters)
    lacks_message = any(each.name == "message" and each.optional for each in parameters)
    if len(parameters) > MOST_PARAMETERS or lacks_message or not is_clear:
        raise NotPlain(UNLIKE)
