import re
from collections import Counter
from collections.abc import Sequence

from ingest.actions import Action
from insights.detectors.base import Finding, Wording
from insights.detectors.routine.finding import Facts, Performed, usual_passes
from insights.detectors.routine.sequences import SHORTEST, commands
from insights.detectors.routine.vocabulary import CHECKS, endpoint, is_inquiry, job
from insights.text.phrases import code, plural

_STAND_INS = 3  # named in the body
_PATH_PARTS = 3  # of an endpoint, in the title: `pulls/…/comments`


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    every = [finding.facts for findings in runs for finding in findings]
    passes = usual_passes(runs)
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
    timed = [each.wall_seconds for each in every if each.wall_seconds is not None]
    return Wording(
        f"{_heading(steps)}: {' → '.join(code(shape, 40) for shape in shapes)}",
        f"The agent went through {listed} {plural(len(every), 'time')} in {plural(len(runs), 'run')}, "
        f"going back to the model between steps. {_variants(every, passes)}{varies}",
        _suggestion(steps, listed, bool(varying)),
        {
            "steps": shapes if len(shapes) >= SHORTEST else list(commands(shapes)),
            "wall_seconds": round(sum(timed), 1) if timed else None,
        },
    )


def _heading(steps: Sequence[Performed]) -> str:
    jobs = list(dict.fromkeys(map(job, commands(step.shape for step in steps))))
    if len(jobs) > 1 and CHECKS.issuperset(jobs):
        return f"{', '.join(jobs[:-1]).capitalize()} and {jobs[-1]} are run one by one"
    if all(map(is_inquiry, jobs)) and (asked := endpoint(steps[-1].text)):
        ending = "/".join(re.sub(r"^\d+$|.*\$.*", "…", part) for part in asked.split("/")[-_PATH_PARTS:])
        return f"Same steps each time to fetch {code(ending, 40)}"
    return "Same steps each time"


def _variants(every: Sequence[Facts], usual: Sequence[Facts]) -> str:
    """Say how the other passes differed from the usual ones."""
    if len(every) == len(usual):
        return ""
    own = commands(step.shape for step in usual[0].steps)
    others = Counter(part for each in every for part in commands(step.shape for step in each.steps))
    instead = [code(part, 40) for part, _ in others.most_common() if part not in own][:_STAND_INS]
    using = f", some with {' or '.join(instead)}" if instead else ""
    return (
        f"{len(usual):,} of those took just this order, and {len(every) - len(usual):,} another order or "
        f"grouping, or a part of it{using}. "
    )


def _suggestion(steps: Sequence[Performed], listed: str, varies: bool) -> str:
    actions = {step.action for step in steps}
    if Action.EDIT in actions:
        return f"Write a skill that lists {listed}, with one script for the commands."
    if Action.CALL in actions:
        return f"Give the agent one tool that does {listed} in a single call."
    parameters = ", with what differs as parameters" if varies else ""
    return f"Put {listed} in one script{parameters}, and name it in the project's instructions file."
