"""Make a routine's fix: a rule to chain its commands, with a script or else a skill that lists the steps."""

import re
from collections.abc import Sequence
from itertools import chain, groupby

from msgspec.structs import replace

from ingest.actions import Action
from insights.detectors.fix import Evidence, File, Fix, Form
from insights.detectors.routine.chain import Passes, as_usual, is_trimmed, rule_for, step_plan
from insights.detectors.routine.chance import LONGEST
from insights.detectors.routine.finding import Facts, Performed, all_passes, full_passes
from insights.detectors.routine.listing import LINE_CHARACTERS, outlined, sentence
from insights.detectors.routine.scripts import bash
from insights.detectors.routine.scripts.commands import Plan
from insights.detectors.routine.scripts.parameters import Parameter
from insights.detectors.routine.scripts.plan import given_back, plan
from insights.detectors.routine.scripts.risks import risks_of
from insights.detectors.routine.scripts.words import UNLIKE, NotPlain
from insights.detectors.routine.sequences import commands
from insights.detectors.routine.surroundings import LATEST
from insights.detectors.routine.vocabulary import CHECKS, is_inquiry, job
from insights.detectors.routine.wording import left_out, stand_ins
from insights.detectors.shared.skills import numbered, skill_files, skill_folders, skill_name
from insights.text.phrases import code, listed
from insights.text.quoting import impersonal, inert, is_repeatable

_NAME_WORDS = 3  # enough for `pr-create-view`


def passes_of(evidence: Evidence[Facts]) -> list[tuple[Performed, ...]]:
    """Pick the passes that the fix is made from: the latest usual ones, with the steps around them."""
    return [each.in_full for each in full_passes(evidence.runs)]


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
    model = full_passes(evidence.runs)[-1]
    rest = impersonal(left_out(model), evidence.folders)
    if planned and actions.isdisjoint((Action.EDIT, Action.CALL)):
        fix = _script(evidence, shapes, planned, passes, rest)
    else:
        fix = _skill(evidence, shapes, planned, passes, why, rest)
    if rest:
        fix = replace(fix, summary=f"{fix.summary} {rest}", rule=fix.rule and inert(f"{fix.rule} {rest}"))
    compared = [impersonal(step.shape, evidence.folders) for step in model.steps]
    if others := stand_ins(all_passes(evidence.runs), compared):
        fix = replace(
            fix, cautions=(*fix.cautions, f"See that it names the checks that you require. {others}")
        )
    return fix


def _skill(
    evidence: Evidence[Facts],
    shapes: Sequence[str],
    planned: Plan | None,
    passes: Passes,
    why: str,
    rest: str,
) -> Fix:
    taken = list(zip(*passes, strict=True))
    plans = [step_plan(each, evidence.folders) if each[-1].shell else None for each in taken]
    whole = planned.commands if planned else []
    steps = [
        sentence(shape, taken[at], [each for each in whole if each.step == at], plans[at], evidence.folders)
        for at, shape in enumerate(shapes)
    ]
    opening, rule = "Take these steps in order, and stop if one fails.", ""
    title = f"Give agents a skill for {_in_order(shapes)}"
    summary = f"Keep these steps as a skill. They cannot be one script, since {why}."
    if chained := _chainable(passes[-1]):
        named = shapes[chained]
        rule, title = rule_for([each[chained] for each in passes], named, plans[chained]), _title(named)
        opening += " Make commands that follow each other in one call."
        summary = f"{title}: that is what saves. A skill lists the steps. There is no script, since {why}."
    elif all(step.action is Action.CALL for step in passes[-1]):
        summary = "Offer the agent one tool that makes these calls: only that saves the model calls between "
        summary += "them. Until then, this skill lists them."
    acting = (own for own, shape in zip(plans, shapes, strict=True) if own and not is_inquiry(shape))
    cautions = risks_of(each.words for each in whole or chain.from_iterable(map(as_usual, acting)))
    name, lines = skill_name(_name(shapes), evidence.insight_id), [opening, "", *numbered(steps)]
    if rest:
        cautions, lines = [rest, *cautions], [rest, "", *lines]
    files = skill_files(name, evidence.agents, _description("Lists the steps", shapes), lines)
    return Fix(Form.SKILL, summary, rule, files, tuple(cautions), title=title)


def _chainable(steps: Sequence[Performed]) -> slice | None:
    """Find the most commands that follow each other with no edit, read or named tool between."""
    groups = groupby(range(len(steps)), lambda at: steps[at].shell and steps[at].action is Action.RUN)
    longest = max((list(places) for runs, places in groups if runs), key=len, default=[])
    return slice(longest[0], longest[-1] + 1) if len(longest) > 1 else None


def _title(shapes: Sequence[str]) -> str:
    named = _in_order(shapes) if len(shapes) > LONGEST else listed(list(dict.fromkeys(commands(shapes))))
    return f"Have agents run {named} in one call"


def _in_order(shapes: Sequence[str]) -> str:
    if len(shapes) > LONGEST:
        return f"the {len(shapes)} steps from {code(shapes[0])} to {code(shapes[-1])}"
    return " → ".join(map(code, shapes))


def _name(shapes: Sequence[str]) -> list[str]:
    """Name a routine for its purpose, or else for its last two commands without their programs."""
    done = [each for each in commands(shapes) if not each.startswith("edit ")]
    if _is_release(shapes):
        return ["release"]
    if CHECKS.issuperset(map(job, done)):
        return ["checks"]
    ends = " ".join(re.sub(r"^\S+ |\.\w+$", "", each) for each in done[-2:])
    return list(dict.fromkeys(re.findall("[a-z0-9]+", ends.lower())))[:_NAME_WORDS]


def _plan_across_runs(passes: Passes, evidence: Evidence[Facts]) -> Plan:
    """Refuse a plan from one run's passes, which would take that run's branch or the like for fixed."""
    planned = plan(passes, evidence.folders)
    repeated = [passes[number] for number in planned.passes]
    if sum(any(finding.facts.in_full in repeated for finding in run) for run in evidence.runs) < 2:
        raise NotPlain(UNLIKE)
    return planned


def _is_release(shapes: Sequence[str]) -> bool:
    words = set(" ".join(shapes).split())
    return "publish" in words or {"tag", "push"} <= words


def _description(does: str, shapes: Sequence[str]) -> str:
    use = "to make a release" if _is_release(shapes) else "whenever you would take these steps one by one"
    return f"{does} {', '.join(code(shape, 32) for shape in dict.fromkeys(shapes))}. Use {use}."


def _script(
    evidence: Evidence[Facts], shapes: Sequence[str], planned: Plan, passes: Passes, rest: str
) -> Fix:
    name = skill_name(_name(shapes), evidence.insight_id)
    path = f"{skill_folders(name, evidence.agents)[0]}/scripts/{name}.sh"
    dangers = risks_of(command.words for command in planned.commands)
    cautions = [rest, *dangers] if rest else list(dangers)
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
    lines += numbered(map(outlined, planned.commands))
    if is_trimmed(passes):
        lines += ["", "It prints all their output. For less, add `2>&1 | tail -30`."]
    if cautions:
        advice = "Run it only when the user has asked for this, and check with `--dry-run` if in doubt."
        lines += ["", " ".join([*cautions, advice] if dangers else cautions)]
    takes = code(bash.usage(planned).partition(" ")[2], LINE_CHARACTERS) if planned.parameters else ""
    latest = [each.in_full for each in all_passes(evidence.runs)[-LATEST:]]
    given = given_back(planned, passes, latest, evidence.folders)
    script = f"takes {takes or 'no parameter'}, and gives the commands of "
    if given == len(latest):
        script += f"all the latest {given} times"
    else:
        script += f"{given} of the latest {len(latest)} times; the others differed in steps, order or options"
    if _is_release(shapes):  # which a person asks for, so that agents find its skill without a rule
        rule, title = "", f"Give agents one script for {_in_order(shapes)}"
        summary = f"Replace these steps with one script, and a skill that tells agents of it. It {script}."
    else:
        rule, title = rule_for(passes, shapes, [planned], path), _title(shapes)
        summary = f"{title}. One line of instructions does most of that. The script is optional: it {script}."
    return Fix(
        Form.SCRIPT,
        summary,
        rule,
        files=(
            File(path, bash.script(f"{name}.sh", planned, cautions), executable=True),
            *skill_files(name, evidence.agents, _description("One command that runs", shapes), lines),
        ),
        cautions=tuple(cautions),
        title=title,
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
