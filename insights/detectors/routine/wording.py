from collections.abc import Sequence

from ingest.actions import Action
from insights.detectors.base import Finding, Wording
from insights.detectors.routine.finding import Facts, Performed
from insights.detectors.routine.sequences import SHORTEST, commands
from insights.text.phrases import code, plural


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    passes = [finding.facts for findings in runs for finding in findings]
    steps = passes[0].steps
    shapes = [step.shape for step in steps]
    listed = ", ".join(map(code, shapes[:-1])) + f" and {code(shapes[-1])}"
    varying = [code(shape) for i, shape in enumerate(shapes) if len({p.steps[i].text for p in passes}) > 1]
    if varying:
        varies = f"The arguments of {', '.join(dict.fromkeys(varying))} differ."
    elif all(step.whole for each in passes for step in each.steps):
        varies = "The arguments are the same every time."
    else:
        varies = "Some of the arguments are not known."
    timed = [each.wall_seconds for each in passes if each.wall_seconds is not None]
    return Wording(
        f"Same steps each time: {' → '.join(code(shape, 40) for shape in shapes)}",
        f"The agent went through {listed} {plural(len(passes), 'time')} in {plural(len(runs), 'run')}, "
        f"going back to the model between steps. {varies}",
        _suggestion(steps, listed, bool(varying)),
        {
            "steps": shapes if len(shapes) >= SHORTEST else list(commands(shapes)),
            "wall_seconds": round(sum(timed), 1) if timed else None,
        },
    )


def _suggestion(steps: Sequence[Performed], listed: str, varies: bool) -> str:
    actions = {step.action for step in steps}
    if Action.EDIT in actions:
        return f"Write a skill that lists {listed}, with one script for the commands."
    if Action.CALL in actions:
        return f"Give the agent one tool that does {listed} in a single call."
    parameters = ", with what differs as parameters" if varies else ""
    return f"Put {listed} in one script{parameters}, and name it in the project's instructions file."
