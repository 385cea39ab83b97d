"""Write a script and a skill that calls it, or a skill that lists steps which need judgement."""

import json
from collections.abc import Sequence
from contextlib import suppress

from ingest.actions import Action
from insights.detectors.fix import Evidence, File, Fix, Form
from insights.detectors.routine.finding import Facts, Performed, usual_passes
from insights.detectors.routine.scripts import bash
from insights.detectors.routine.scripts.commands import Command, Plan
from insights.detectors.routine.scripts.lines import read
from insights.detectors.routine.scripts.lines import shape as shape_of_line
from insights.detectors.routine.scripts.parameters import Parameter
from insights.detectors.routine.scripts.paths import reaches_elsewhere
from insights.detectors.routine.scripts.plan import plan
from insights.detectors.routine.scripts.risks import risks_of
from insights.detectors.routine.scripts.words import UNLIKE, NotPlain
from insights.detectors.shared.skills import numbered, skill_files, skill_folders, skill_name
from insights.text.phrases import code
from insights.text.quoting import impersonal, is_repeatable

_PASSES = 30  # the latest: enough to see what varies, and they show how it is done now
_LINE_CHARACTERS = 200


def passes_of(evidence: Evidence[Facts]) -> list[tuple[Performed, ...]]:
    """Pick the passes that the fix is made from: the latest in the usual order."""
    return [each.steps for each in usual_passes(evidence.runs)][-_PASSES:]


def make(evidence: Evidence[Facts]) -> Fix:
    passes = passes_of(evidence)
    actions = {step.action for step in passes[-1]}
    planned = None
    why = "an edit needs judgement" if Action.EDIT in actions else "some steps are calls of the agent's tools"
    if any(step.shell for step in passes[-1]):
        try:
            planned = _plan_across_runs(passes, evidence)
        except NotPlain as refusal:
            why = str(refusal)
    shapes = [impersonal(step.shape, evidence.folders) for step in passes[-1]]
    name = skill_name(["release"] if _is_release(shapes) else shapes, evidence.insight_id)
    if planned and actions.isdisjoint((Action.EDIT, Action.CALL)):
        return _script(evidence, name, shapes, planned, len(passes))
    steps = [
        _listed(index, shape, [each[index] for each in passes], planned, evidence.folders)
        for index, shape in enumerate(shapes)
    ]
    summary = f"Keep these steps as a skill. They cannot be one script, since {why}."
    if actions == {Action.CALL}:
        summary = "Offer the agent one tool that makes these calls: only that saves the model calls between "
        summary += "them. Until then, this skill lists them."
    lines = ["Take these steps in order, and stop if one fails.", "", *numbered(steps)]
    cautions = risks_of(command.words for command in planned.commands) if planned else []
    files = skill_files(name, evidence.agents, _description("Lists the steps", shapes), lines)
    return Fix(
        Form.SKILL,
        summary,
        files=files,
        cautions=tuple(cautions),
        title=f"Give agents a skill for {' → '.join(map(code, shapes))}",
    )


def _plan_across_runs(passes: Sequence[Sequence[Performed]], evidence: Evidence[Facts]) -> Plan:
    """Refuse a plan from one run's passes, which would take that run's branch or the like for fixed."""
    planned = plan(passes, evidence.folders)
    repeated = [passes[number] for number in planned.passes]
    if sum(any(finding.facts.steps in repeated for finding in run) for run in evidence.runs) < 2:
        raise NotPlain(UNLIKE)
    return planned


def _is_release(shapes: Sequence[str]) -> bool:
    words = set(" ".join(shapes).split())
    return "publish" in words or {"tag", "push"} <= words


def _description(does: str, shapes: Sequence[str]) -> str:
    use = "to make a release" if _is_release(shapes) else "whenever you would take these steps one by one"
    return f"{does} {', '.join(code(shape, 32) for shape in dict.fromkeys(shapes))}. Use {use}."


def _script(evidence: Evidence[Facts], name: str, shapes: Sequence[str], planned: Plan, passes: int) -> Fix:
    path = f"{skill_folders(name, evidence.agents)[0]}/scripts/{name}.sh"
    dangers = risks_of(command.words for command in planned.commands)
    cautions = list(dangers)
    if needed := bash.environment(planned):
        cautions.append(f"It needs these variables to be set: {', '.join(map(code, needed))}.")
    scripted = {command.step for command in planned.commands}
    looks = [*(shape for index, shape in enumerate(shapes) if index not in scripted), *planned.left_out]
    if looks:
        named = ", ".join(map(code, dict.fromkeys(looks)))
        cautions.append(f"It leaves out what the agent only looked at on the way: {named}.")
    lines = [f"From the project's folder, run `{path} {bash.usage(planned)}`.", ""]
    if planned.parameters:
        lines += [*map(_explained, planned.as_given), ""]
    lines += ["It takes these steps, and stops at the first that fails:", ""]
    lines += numbered(map(_outlined, planned.commands))
    if cautions:
        advice = "Run it only when the user has asked for this, and check with `--dry-run` if in doubt."
        lines += ["", " ".join([*cautions, advice] if dangers else cautions)]
    takes = code(bash.usage(planned).partition(" ")[2], _LINE_CHARACTERS) if planned.parameters else ""
    repeated = f"all {passes}" if len(planned.passes) == passes else f"{len(planned.passes)} of the {passes}"
    return Fix(
        Form.SCRIPT,
        f"Replace these steps with one script, which takes {takes or 'no parameter'}, and a skill that tells "
        f"agents of it. It gives the commands of {repeated} latest passes.",
        files=(
            File(path, bash.script(f"{name}.sh", planned, cautions), executable=True),
            *skill_files(name, evidence.agents, _description("One command that runs", shapes), lines),
        ),
        cautions=tuple(cautions),
        title=f"Give agents one script for {' → '.join(map(code, shapes))}",
    )


def _explained(parameter: Parameter) -> str:
    if parameter.switch:
        return f"- `{parameter.flag}`: passed on, as shown below"
    shortened = ([word.partition("\n")[0] for word in words[:2]] for words in parameter.values.values())
    examples = [" ".join(map(bash.readable, words)) for words in shortened]
    example = next(filter(is_repeatable, reversed(examples)), None)
    said = [f"as in {code(example, 120)}" if example else "differs each time"]
    if parameter.many:
        said.append(f"give `{parameter.flag}` for each" if parameter.flag else "one argument for each")
    elif any(" " in words[0] for words in parameter.values.values()):
        said.append("quote it as one argument")
    if parameter.optional:
        said.append("it may be left out")
    return f"- `{parameter.name.upper()}`: {'; '.join(said)}"


def _outlined(command: Command) -> str:
    text = code(bash.outline(command), _LINE_CHARACTERS)
    return text + _in(command.folder) + (", once for each" if command.for_each else "")


def _in(folder: str) -> str:
    return "" if folder == "." else f" in {code(bash.readable(folder))}"


def _listed(
    index: int, shape: str, taken: Sequence[Performed], planned: Plan | None, folders: Sequence[str]
) -> str:
    """Write one step as a sentence. `taken` is that step in each pass."""
    step = taken[-1]
    commands = [each for each in planned.commands if each.step == index] if planned else []
    if not commands and step.shell:
        with suppress(NotPlain):
            commands = plan([[each] for each in taken], folders).commands
    if commands:
        return f"Run {', then '.join(map(_outlined, commands))}."
    again = ", as many times as needed" if any(each.more for each in taken) else ""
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
        return f"{'Run' if step.shell else 'Look at'} {code(text, _LINE_CHARACTERS)}{where}{again}."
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
                    return f", as in {code(text, _LINE_CHARACTERS)}{_in(line.folder)}"
    return ""
