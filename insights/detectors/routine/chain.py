"""Write the rule that has agents make a routine's commands in one call."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from ingest.lazy import lazy
from insights.detectors.routine.finding import Performed, as_typed
from insights.detectors.routine.scripts import bash
from insights.detectors.routine.scripts.commands import Command, Plan
from insights.detectors.routine.scripts.lines import is_look
from insights.detectors.routine.scripts.plan import plan
from insights.detectors.routine.scripts.words import NotPlain
from insights.detectors.routine.sequences import commands
from insights.detectors.shared.needless_rules import fault_in
from insights.text.phrases import code, listed
from insights.text.quoting import inert, is_repeatable

Passes = Sequence[Sequence[Performed]]

_TRIMMED = lazy(r"\| *(?:head|tail)\b")
_OFTEN = 1 / 3  # of the passes: if so many trim their output, the rule says how to go on doing that


def rule_for(passes: Passes, shapes: Sequence[str], plans: Sequence[Plan | None], script: str = "") -> str:
    """Spell out the chain where `plans` give all its commands, and otherwise only name them.

    It asks for no step that the agent would not have taken, since some push and others stand in for a check.
    """
    if chain := _chain(plans):
        said = f"When you would run these one after another, chain them in one call: `{chain}`."
        if any(each and each.parameters for each in plans):
            said += " Add any options that you need."
    else:
        named = listed([as_typed(each, passes[-1]) for each in dict.fromkeys(commands(shapes))])
        said = f"When you need several of {named}, run them in one shell call, not one by one."
    if is_trimmed(passes):
        said += " To trim output, pipe only the last to `tail`."
    return inert(f"{said} {code(script, 200)} runs them all." if script else said)


def is_trimmed(passes: Passes) -> bool:
    """Whether agents often cut these steps' output short."""
    return sum(any(_TRIMMED.search(step.text) for step in each) for each in passes) >= _OFTEN * len(passes)


def step_plan(taken: Sequence[Performed], folders: Sequence[str]) -> Plan | None:
    """Plan one step by itself, from the first call that each pass made for it."""
    firsts = [
        [replace(each, more=(), placed=each.placed and each.placed[:1]) if each.more else each]
        for each in taken
    ]
    with suppress(NotPlain):
        return plan(firsts, folders)
    return None


def as_usual(planned: Plan) -> list[Command]:
    """Give the commands without the options that most passes did without."""
    rare = {each.name for each in planned.parameters if len(each.values) < len(planned.passes) / 2}
    return [
        replace(command, parts=tuple(part for part in command.parts if part.when not in rare))
        for command in planned.commands
    ]


def _chain(plans: Sequence[Plan | None]) -> str:
    """Join the commands by `&&`. Empty if that line would be long, or would not do what they did."""
    known = [each for each in plans if each and not bash.environment(each)]
    every = [command for each in known for command in as_usual(each) if not is_look(command.words)]
    if len(known) < len(plans) or any(each.folder != "." or each.for_each for each in every):
        return ""
    outlines = [bash.outline(each) for each in every]
    # A pipe before `&&` would hide a failure, and a here-string has no short form.
    is_plain = not any("|" in each for each in outlines[:-1]) and not any("<<<" in each for each in outlines)
    chain = " && ".join(outlines)
    is_lasting = is_repeatable(chain) and not fault_in(f"`{chain}`", one_home=True)
    return chain if len(every) > 1 and is_plain and is_lasting else ""
