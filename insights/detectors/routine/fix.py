"""Write a script and a skill that calls it, or a skill that lists steps which need judgement."""

import json
import shlex
from collections.abc import Sequence

from ingest.actions import Action
from insights.detectors.fix import Evidence, File, Fix, Form
from insights.detectors.routine.finding import Facts, Performed
from insights.detectors.routine.scripts import bash
from insights.detectors.routine.scripts.plan import Plan, plan
from insights.detectors.routine.scripts.risks import risks_of
from insights.detectors.routine.scripts.words import LIVE, NotPlain
from insights.detectors.shared.skills import numbered, skill_files, skill_folders, skill_name
from insights.text.phrases import code
from insights.text.quoting import impersonal, is_repeatable

_PASSES = 30  # the latest: enough to see what varies, and they show how it is done now
# In these agents a `cd` lasts into the next call.
_KEEP_FOLDER = {"claude-code", "openhands", "swe-agent"}
_LINE_CHARACTERS = 200


def make(evidence: Evidence[Facts]) -> Fix:
    passes = [finding.facts.steps for run in evidence.runs for finding in run][-_PASSES:]
    actions = {step.action for step in passes[-1]}
    planned = None
    why = "an edit needs judgement" if Action.EDIT in actions else "some steps are calls of the agent's tools"
    if any(step.shell for step in passes[-1]):
        try:
            planned = plan(passes, evidence.folders, evidence.agents <= _KEEP_FOLDER)
        except NotPlain as refusal:
            why = str(refusal)
    shapes = [impersonal(step.shape, evidence.folders) for step in passes[-1]]
    name = skill_name(["release"] if _is_release(shapes) else shapes, evidence.insight_id)
    if planned and actions.isdisjoint((Action.EDIT, Action.CALL)):
        return _script(evidence, name, shapes, planned)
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
    return Fix(Form.SKILL, summary, files=files, cautions=tuple(cautions))


def _is_release(shapes: Sequence[str]) -> bool:
    words = set(" ".join(shapes).split())
    return "publish" in words or {"tag", "push"} <= words


def _description(does: str, shapes: Sequence[str]) -> str:
    use = "to make a release" if _is_release(shapes) else "whenever you would take these steps one by one"
    return f"{does} {', '.join(code(shape, 32) for shape in dict.fromkeys(shapes))}. Use {use}."


def _script(evidence: Evidence[Facts], name: str, shapes: Sequence[str], planned: Plan) -> Fix:
    path = f"{skill_folders(name, evidence.agents)[0]}/scripts/{name}.sh"
    dangers = risks_of(command.words for command in planned.commands)
    cautions = list(dangers)
    if needed := bash.environment(planned):
        cautions.append(f"It needs these variables to be set: {', '.join(map(code, needed))}.")
    scripted = {command.step for command in planned.commands}
    if looks := [code(shape) for index, shape in enumerate(shapes) if index not in scripted]:
        cautions.append(f"It leaves out what the agent only looked at on the way: {', '.join(looks)}.")
    lines = [f"From the project's folder, run `{path} {bash.usage(planned.parameters)}`.", ""]
    for each in planned.parameters:
        example = impersonal(shlex.join(each.example).replace(LIVE, ""))
        given = f"as in {code(example, 120)}" if is_repeatable(example) else "differs each time"
        if each.optional:
            given += "; it may be empty"
        lines.append(f"- `{each.name.upper()}`: {given}")
    if planned.parameters:
        lines.append("")
    lines += ["It takes these steps, and stops at the first that fails:", ""]
    lines += numbered(code(bash.outline(command), _LINE_CHARACTERS) for command in planned.commands)
    if cautions:
        advice = "Run it only when the user has asked for this, and check with `--dry-run` if in doubt."
        lines += ["", " ".join([*cautions, advice] if dangers else cautions)]
    takes = " and ".join(code(each.name) for each in planned.parameters) or "no parameter"
    return Fix(
        Form.SCRIPT,
        f"Replace these steps with one script, which takes {takes}, and a skill that tells agents of it.",
        files=(
            File(path, bash.script(f"{name}.sh", planned, cautions), executable=True),
            *skill_files(name, evidence.agents, _description("One command that runs", shapes), lines),
        ),
        cautions=tuple(cautions),
    )


def _listed(
    index: int, shape: str, taken: Sequence[Performed], planned: Plan | None, folders: Sequence[str]
) -> str:
    """Write one step as a sentence. `taken` is that step in each pass."""
    step = taken[-1]
    if planned and (commands := [each for each in planned.commands if each.step == index]):
        return f"Run {', then '.join(code(bash.outline(each), _LINE_CHARACTERS) for each in commands)}."
    again = ", as many times as needed" if any(each.more for each in taken) else ""
    if step.action is Action.EDIT:
        return f"Edit {code(shape.removeprefix('edit '))} as the task requires."
    if step.action is Action.CALL:
        arguments = json.loads(step.text) if step.whole else None
        names = ", ".join(map(code, arguments)) if isinstance(arguments, dict) else ""
        return f"Call {code(shape)}{names and f' with {names}'}{again}."
    texts = {impersonal(each.text, folders) for each in taken}
    if len(texts) == 1 and all(each.whole for each in taken) and is_repeatable(text := texts.pop()):
        return f"{'Run' if step.shell else 'Look at'} {code(text, _LINE_CHARACTERS)}{again}."
    return (
        f"Run {code(shape)} with what the task calls for{again}." if step.shell else "Look up what you need."
    )
