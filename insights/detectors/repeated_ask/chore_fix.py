"""Fix a chore: run it in a fresh context, share a skill that someone has, or keep a call that worked."""

from insights.detectors.fix import Evidence, Fix, Form, no_fix
from insights.detectors.repeated_ask.chores import BY_NAME, Chore
from insights.detectors.repeated_ask.finding import Facts
from insights.detectors.repeated_ask.gains import Gain
from insights.detectors.repeated_ask.recipes import Recipe
from insights.detectors.shared.skills import numbered, skill_files, skill_folders
from insights.text.phrases import code

NO_GAIN = "The request is short already, and a skill would not make the work cheaper."
_COMMAND_CHARACTERS = 600  # more than any recipe has
ONLY_IF_ASKED = "Do not push or post unless the request, or the project's instructions, ask for it."
# Only Claude Code forks a skill by itself. Codex's subagents get the whole history unless it is told not to.
_HAND_OVER = (
    "If you are a subagent, or this is the conversation's first request, do the work below. Otherwise:",
    "",
    *numbered(
        (
            'Spawn one subagent with none of this conversation (in Codex, `fork_turns: "none"` or '
            "`fork_context: false`).",
            "Give it the request, the branch or pull request, any decision of the user's that bears on it, "
            "and the path of this file.",
            "Wait for it with the longest timeout, and pass on its report.",
        )
    ),
    "",
)


def chore_fix(chore: Chore, gain: Gain, evidence: Evidence[Facts]) -> Fix:
    if gain.fresh:
        return _fresh_context(chore, gain, evidence)
    if skill := gain.unshared:
        folders = " and ".join(map(code, skill_folders(skill.name, evidence.agents)))
        return Fix(Form.HABIT, f"Ask whoever has the skill {code(skill.name)} to commit it as {folders}.")
    if gain.recipe:
        description = f"Gives the command that posts a reply. Use when asked to {chore.name}."
        return Fix(
            Form.SKILL,
            f"Keep {code(gain.recipe.name)}, which worked here, in the skill {code(chore.skill)}.",
            files=skill_files(chore.skill, evidence.agents, description, _posting(gain.recipe)),
            title=f"Keep {code(gain.recipe.name)} in a skill",
        )
    return no_fix(NO_GAIN)


def _fresh_context(chore: Chore, gain: Gain, evidence: Evidence[Facts]) -> Fix:
    chores = [chore, *(BY_NAME[name] for name in gain.companions if name in BY_NAME)]
    known = {skill.chore: skill.name for skill in gain.skills}
    work = []
    for each in chores:
        heading = each.name.capitalize() + ("" if each is chore else ", if asked to")
        steps = (
            [f"Follow the skill {code(known[each.name])}."] if each.name in known else numbered(each.steps)
        )
        work += [f"## {heading}", "", *steps, ""]
    work += [ONLY_IF_ASKED, "End with a short report of what you changed, and what you left and why."]
    description = f"Works in a fresh context, which costs less. Use it first whenever asked to {chore.name}."
    claude = evidence.agents & {"claude-code"}
    cautions = [
        "The subagent does not know what the conversation decided, and cannot ask you. To talk the work "
        "through, start a new conversation instead, which is as cheap.",
        "Compacting earlier saves some of the same tokens, so this is not added to the plan.",
        *(
            f"Commit {code(skill.name)} too: it is in someone's home folder."
            for skill in gain.skills
            if skill.unshared
        ),
    ]
    return Fix(
        Form.SKILL,
        f"Add the skill {code(chore.skill)}, which hands the chore to a subagent without the conversation"
        + (f". The subagent follows {' and '.join(map(code, known.values()))}." if known else "."),
        files=(
            *skill_files(chore.skill, evidence.agents - claude, description, [*_HAND_OVER, *work]),
            *skill_files(chore.skill, claude, description, work, forked=True),
        ),
        cautions=tuple(cautions),
        title=f"{chore.name.capitalize()} in a fresh context",
    )


def _posting(recipe: Recipe) -> list[str]:
    first, *others = (code(command, _COMMAND_CHARACTERS) for command in recipe.commands)
    lines = [f"Post only if the user asked for it, with: {first}"]
    for other in others:
        lines += ["", f"Where that will not do, use: {other}"]
    if recipe.closing:
        lines += ["", f"End the text with this line: {code(recipe.closing, _COMMAND_CHARACTERS)}"]
    return lines
