"""Lay the passes through a routine side by side, to see what stayed the same and what varied."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from ingest.actions.shapes import shape_of, unwrapped
from insights.detectors.routine.finding import Performed
from insights.detectors.routine.scripts.parameters import Parameter, Slot, name_slots
from insights.detectors.routine.scripts.words import ROOT, NotPlain, Words, is_operator, lines_of, live

# With more, calling the script is as much work as typing the commands.
MOST_PARAMETERS = 5
_TO_ROOT = ("cd", ROOT)
_UNLIKE = "the commands differ too much from run to run"


class Command(Struct, frozen=True):
    step: int
    words: Words
    for_each: str = ""  # the parameter for each of whose values it is run, as `item`


class Plan(Struct, frozen=True):
    commands: list[Command]
    parameters: list[Parameter]


class _Draft(Struct):
    step: int
    words: list[str | Slot]


def plan(passes: Sequence[Sequence[Performed]], folders: Sequence[str], keeps_folder: bool) -> Plan:
    """Work out a script's commands and parameters from the steps that are shell commands.

    `keeps_folder` says that a `cd` lasts into the agent's next call. Raises `NotPlain` if no script will do.
    """
    usable: list[dict[int, list[Words]]] = []
    refusal = NotPlain(_UNLIKE)
    for steps in passes:
        try:
            usable.append(_read(steps, folders, keeps_folder))
        except NotPlain as error:
            refusal = error
    # One pass cannot show what varies.
    if len(usable) < 2 or 2 * len(usable) < len(passes):
        raise refusal
    drafts = []
    for step in sorted({step for each in usable for step in each}):
        lines = {number: each[step] for number, each in enumerate(usable) if step in each}
        drafts += [_Draft(step, words) for words in _align_step(lines)]
    parameters = name_slots([word for draft in drafts for word in draft.words if isinstance(word, Slot)])
    if len(parameters) > MOST_PARAMETERS or not drafts:
        raise NotPlain(_UNLIKE)
    return Plan([_command(draft) for draft in drafts], parameters)


def _command(draft: _Draft) -> Command:
    each = [word.parameter for word in draft.words if isinstance(word, Slot) and word.repeats]
    words = tuple(word.text if isinstance(word, Slot) else word for word in draft.words)
    return Command(draft.step, words, "".join(each))


def _read(steps: Sequence[Performed], folders: Sequence[str], keeps_folder: bool) -> dict[int, list[Words]]:
    if not all(step.whole for step in steps if step.shell):
        raise NotPlain("a command was not recorded in full")
    calls = [
        (index, lines_of(text, folders))
        for index, step in enumerate(steps)
        if step.shell
        for text in (step.text, *step.more)
    ]
    moves = Counter(line for _, lines in calls for line in lines if line[0] == "cd" and line != _TO_ROOT)
    read: dict[int, list[Words]] = defaultdict(list)
    for index, lines in calls:
        if not moves:
            lines = [tuple(map(_relative, line)) for line in lines if line != _TO_ROOT]
        elif len(lines) > 1 and any(moves[line] > keeps_folder for line in lines):
            lines = [*lines, _TO_ROOT]
        read[index] += lines
    return {index: lines for index, lines in read.items() if lines}


def _relative(word: str) -> str:
    """Make a path relative to the project, unless it may have to be absolute, as in `/app:/app`."""
    return word.replace(ROOT, ".", 1) if word.startswith(ROOT) and ":" not in word else word


def _skeleton(line: Words) -> Words:
    command = [word for word in line if not re.match(r"\w+=", word)]
    return (shape_of(unwrapped(command))[0].partition(" ")[0], *filter(is_operator, line))


def _align_step(lines: Mapping[int, Sequence[Words]]) -> list[list[str | Slot]]:
    if len({len(each) for each in lines.values()}) > 1:
        lines = {number: list(dict.fromkeys(each)) for number, each in lines.items()}
        if repeated := _for_each(lines):
            return [repeated]
    skeletons = {number: tuple(map(_skeleton, each)) for number, each in lines.items()}
    counts = Counter(skeletons.values())
    usual = max(counts, key=lambda skeleton: (counts[skeleton], len(skeleton)))
    if counts[usual] < 2:
        raise NotPlain(_UNLIKE)
    alike = {number: each for number, each in lines.items() if skeletons[number] == usual}
    return [_align({number: each[i] for number, each in alike.items()}) for i in range(len(usual))]


def _for_each(lines: Mapping[int, Sequence[Words]]) -> list[str | Slot] | None:
    """Recognise one command that was made once for each of several files or the like."""
    every = [line for each in lines.values() for line in each]
    if len({len(line) for line in every}) > 1 or all(len(each) == 1 for each in lines.values()):
        return None
    varying = [i for i, column in enumerate(zip(*every, strict=True)) if len(set(column)) > 1]
    if len(varying) != 1 or len(set(map(_skeleton, every))) > 1:
        return None
    (at,) = varying
    values = {number: tuple(line[at] for line in each) for number, each in lines.items()}
    return [*every[0][:at], Slot(every[0][:at], values, many=True, repeats=True), *every[0][at + 1 :]]


def _align(lines: Mapping[int, Words]) -> list[str | Slot]:
    words: list[str | Slot] = []
    lead: Words = ()
    rest = dict(lines)
    while any(rest.values()):
        firsts = [line[0] for line in rest.values() if line]
        word, count = Counter(firsts).most_common(1)[0]
        if count == len(rest) or _is_usual_switch(word, list(rest.values())):
            words.append(word)
            lead += (word,)
            rest = {number: line[line[:1] == (word,) :] for number, line in rest.items()}
            continue
        if not lead:  # a variable's value may vary, but not the program
            key = word.partition("=")[0]
            if len(firsts) < len(rest) or not all(first.startswith(f"{key}=") for first in firsts):
                raise NotPlain(_UNLIKE)
            words.append(Slot(lead, {number: line[:1] for number, line in rest.items()}))
            rest = {number: line[1:] for number, line in rest.items()}
            continue
        until = _next_shared(list(rest.values()))
        values = {number: line[: line.index(until)] if until else line for number, line in rest.items()}
        rest = {number: line[len(values[number]) :] for number, line in rest.items()}
        words += _slots(lead, values)
    return words


def _slots(lead: Words, values: Mapping[int, Words]) -> list[Slot]:
    every = [word for each in values.values() for word in each]
    if any(map(is_operator, every)):
        raise NotPlain(_UNLIKE)
    lengths = {len(each) for each in values.values()}
    if len(lengths) > 1 or any(live("*") in word or re.fullmatch(r"-[^=]*", word) for word in every):
        return [Slot(lead, values, many=True)]
    return [Slot(lead, {number: (each[i],) for number, each in values.items()}) for i in range(max(lengths))]


def _is_usual_switch(word: str, lines: Sequence[Words]) -> bool:
    """Whether half the runs gave this option, and it ended a command and so takes no value."""
    given = [line for line in lines if line[:1] == (word,)]
    is_mild = word.startswith("--") and not re.search("force|hard|no-verify|delete|all", word)
    return is_mild and 2 * len(given) >= len(lines) and (word,) in given


def _next_shared(lines: Sequence[Words]) -> str | None:
    return next((word for word in lines[0] if all(word in line for line in lines)), None)
