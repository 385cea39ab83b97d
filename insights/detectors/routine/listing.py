"""Write a routine's steps as the sentences of a skill."""

import json
from collections.abc import Sequence
from contextlib import suppress

from ingest.actions import Action
from insights.detectors.routine.chain import as_usual
from insights.detectors.routine.finding import Performed
from insights.detectors.routine.scripts import bash
from insights.detectors.routine.scripts.commands import Command, Plan
from insights.detectors.routine.scripts.lines import read
from insights.detectors.routine.scripts.lines import shape as shape_of_line
from insights.detectors.routine.scripts.paths import reaches_elsewhere
from insights.detectors.routine.scripts.words import NotPlain
from insights.text.phrases import code
from insights.text.quoting import impersonal, is_repeatable

LINE_CHARACTERS = 200  # of a command: a longer one is mostly a message


def outlined(command: Command) -> str:
    text = code(bash.outline(command), LINE_CHARACTERS)
    return text + _in(command.folder) + (", once for each" if command.for_each else "")


def _in(folder: str) -> str:
    return "" if folder == "." else f" in {code(bash.readable(folder))}"


def sentence(
    shape: str, taken: Sequence[Performed], known: Sequence[Command], own: Plan | None, folders: Sequence[str]
) -> str:
    """Write one step as a sentence, from its `known` commands or `own` plan. `taken` is it in each pass."""
    step = taken[-1]
    again = ", as many times as needed" if any(each.more for each in taken) else ""
    if known:
        return f"Run {', then '.join(map(outlined, known))}."
    if own:
        return f"Run {', then '.join(map(outlined, as_usual(own)))}{again}."
    if step.action is Action.EDIT:
        return f"Edit {code(shape.removeprefix('edit '))} as the task requires."
    if step.action is Action.CALL:
        arguments = json.loads(step.text) if step.whole else None
        names = ", ".join(map(code, arguments)) if isinstance(arguments, dict) else ""
        return f"Call {code(shape)}{names and f' with {names}'}{again}."
    texts = {each.text if reaches_elsewhere(each.text) else impersonal(each.text, folders) for each in taken}
    if len(texts) == 1 and all(each.whole for each in taken) and is_repeatable(text := texts.pop()):
        places = {impersonal(folder, folders) for each in taken for folder, _ in each.placed or [(".", "")]}
        where = _in(places.pop()) if len(places) == 1 else ""
        return f"{'Run' if step.shell else 'Look at'} {code(text, LINE_CHARACTERS)}{where}{again}."
    if not step.shell:
        return "Look up what you need."
    return f"Run {code(shape)} with what the task calls for{again}{_example(taken, folders)}."


def _example(taken: Sequence[Performed], folders: Sequence[str]) -> str:
    """Quote the latest way of taking a step that is short and plain, if there is one."""
    for step in reversed(taken):
        with suppress(NotPlain):
            for line in read([step], folders):
                text = " ".join(map(bash.readable, line.words))
                if shape_of_line(line.words) == step.shape and is_repeatable(text):
                    return f", as in {code(text, LINE_CHARACTERS)}{_in(line.folder)}"
    return ""
