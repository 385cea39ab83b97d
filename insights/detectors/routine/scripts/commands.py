"""A script's commands and parameters, and what it would do with given values. Nothing here runs."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from ingest.lazy import lazy
from insights.detectors.routine.scripts.lines import Line
from insights.detectors.routine.scripts.parameters import Parameter
from insights.detectors.routine.scripts.words import GLOB, LIVE, Words

PARAMETER = lazy(rf"{LIVE}\$\{{(?!root\}})([a-z]\w*)(\[@\])?\}}{LIVE}")


class Part(Struct, frozen=True):
    words: Words
    when: str = ""  # the optional parameter without which they are left out


class Command(Struct, frozen=True):
    step: int
    folder: str
    is_outside: bool  # whether the folder is absolute, and not from the project's
    parts: tuple[Part, ...]
    for_each: str = ""  # the parameter for each of whose values it is run, as `item`

    @property
    def words(self) -> Words:
        return tuple(word for part in self.parts for word in part.words)


class Plan(Struct):
    commands: list[Command]
    parameters: list[Parameter]
    passes: list[int]  # that it repeats, by their place in the evidence
    left_out: list[str] = []  # the shapes of the looks that it does without

    @property
    def as_given(self) -> list[Parameter]:
        """The parameters in the order of the usage line."""
        return [*(each for each in self.parameters if each.flag), *self.positional]

    @property
    def positional(self) -> list[Parameter]:
        """The parameters that have no flag, as they are given: a list comes last."""
        return sorted((each for each in self.parameters if not each.flag), key=lambda each: each.many)


def repeats(plan: Plan, number: int, lines: Sequence[Line]) -> bool:
    """Whether the script, called with one pass's values, would issue that pass's lines and no others."""
    values = {each.name: each.values.get(number, ()) for each in plan.parameters}
    return all(_accepts(each, values[each.name]) for each in plan.parameters) and list(
        _issued(plan, values)
    ) == list(lines)


def _accepts(parameter: Parameter, value: Words) -> bool:
    if not value:
        return parameter.optional
    return all(value) and (parameter.many or (len(value) == 1 and GLOB not in value[0]))


def _issued(plan: Plan, values: Mapping[str, Words]) -> Iterator[Line]:
    for command in plan.commands:
        words = [word for part in command.parts if not part.when or values[part.when] for word in part.words]
        for item in values[command.for_each] if command.for_each else [""]:
            known = {**values, "item": (item,)}
            (folder,) = _filled(command.folder, known)
            yield Line(command.step, folder, tuple(each for word in words for each in _filled(word, known)))


def _filled(word: str, values: Mapping[str, Words]) -> Words:
    if LIVE not in word:
        return (word,)
    if (whole := PARAMETER.fullmatch(word)) and whole[2]:
        return values[whole[1]]
    return (PARAMETER.sub(lambda found: "".join(values[found[1]]), word),)
