"""Word a failure, and the way out of it, for a rule."""

from ingest.actions.shapes import shape_of, unwrapped
from ingest.lazy import lazy
from insights.detectors.shared.risks import risks
from insights.text.phrases import code
from insights.text.quoting import COMMAND_CHARACTERS, is_repeatable
from insights.timeline.failures import Fault

_AMOUNT = lazy(r"(?<![\w.#-])\d+(?:[.,]\d+)*(?![\w-])")


def reason(fault: Fault, name: str, call: str, error: str) -> str:
    return {
        Fault.COMMAND: f"{code(name)} is not on the path",
        Fault.MODULE: f"the module {code(name)} is missing",
        Fault.TASK: f"{code(call.partition(' ')[0])} has no {code(name)} here",
        Fault.FLAG: f"{code(call)} does not take {code(name)} here",
        Fault.PATH: f"{code(name)} is not found",
    }.get(fault, f"it fails with {code(error)}" if " " in error else "it fails")


def in_full(commands: tuple[str, ...]) -> str:
    """Quote the commands, joined by "and". Empty unless all can be given in full."""
    usable = all(map(is_repeatable, commands))
    return " and ".join(code(command, COMMAND_CHARACTERS) for command in commands) if usable else ""


def tools_first(first: tuple[str, ...], tool: str, error: str) -> str:
    """Tell agents to call some tools before another, without one run's arguments and amounts."""
    tools = " and ".join(map(code, dict.fromkeys(call.partition(" ")[0] for call in first)))
    why = reason(Fault.OTHER, "", tool, _AMOUNT.sub("N", error))
    return f"Call {tools} before {code(tool)}: otherwise {why}."


def added_risks(failed: str, worked: str, first: tuple[str, ...]) -> list[str]:
    """List the risks that the way out has and the failed call had not."""
    before = _risks_of([failed])
    return [risk for risk in _risks_of([worked, *first]) if risk not in before]


def _risks_of(calls: list[str]) -> list[str]:
    commands = [call.split() for call in calls if call]
    return risks((shape_of(unwrapped(words))[0], words) for words in commands)
