"""Warn of what a script's commands may publish or destroy."""

from collections.abc import Iterable
from itertools import dropwhile

from ingest.actions.shapes import shape_of, unwrapped
from ingest.lazy import lazy
from insights.detectors.routine.scripts.words import LIVE, Words, is_operator
from insights.detectors.shared.risks import risks

_SETS_A_VARIABLE = lazy(r"[A-Za-z_]\w*=")


def risks_of(commands: Iterable[Words]) -> list[str]:
    return risks((_shape(command), _unmarked(command)) for command in commands)


def _shape(command: Words) -> str:
    words = _unmarked(word for word in command if not is_operator(word))
    return shape_of(unwrapped(list(dropwhile(_SETS_A_VARIABLE.match, words)) or words))[0]


def _unmarked(words: Iterable[str]) -> list[str]:
    return [word.replace(LIVE, "") for word in words]
