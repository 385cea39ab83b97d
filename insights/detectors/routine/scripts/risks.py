"""Warn of what a script's commands may publish or destroy."""

from collections.abc import Iterable

from ingest.actions.shapes import shape_of, unwrapped
from insights.detectors.routine.scripts.words import LIVE, Words, is_operator
from insights.detectors.shared.risks import risks


def risks_of(commands: Iterable[Words]) -> list[str]:
    return risks((_shape(command), _unmarked(command)) for command in commands)


def _shape(command: Words) -> str:
    return shape_of(unwrapped(_unmarked(word for word in command if not is_operator(word))))[0]


def _unmarked(words: Iterable[str]) -> list[str]:
    return [word.replace(LIVE, "") for word in words]
