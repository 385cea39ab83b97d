import re
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress

from ingest.actions import Action
from insights.detectors.base import Finding, Wording
from insights.detectors.routine.finding import (
    Facts,
    Performed,
    all_passes,
    as_typed,
    full_passes,
    usual_passes,
)
from insights.detectors.routine.scripts.lines import essentials, read
from insights.detectors.routine.scripts.words import NotPlain
from insights.detectors.routine.sequences import SHORTEST, commands
from insights.detectors.routine.surroundings import LATEST, MOST_COMMANDS
from insights.detectors.routine.vocabulary import CHECKS, endpoint, is_inquiry, job
from insights.text.phrases import code, listed, plural

_STAND_INS = 3  # named in the body
_PATH_PARTS = 3  # of an endpoint, in the title: `pulls/…/comments`


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    every = all_passes(runs)
    passes = usual_passes(runs)
    steps = passes[0].steps
    shapes = [step.shape for step in steps]
    timed = [each.wall_seconds for each in every if each.wall_seconds is not None]
    full = full_passes(runs)[-1]
    before = [*full.left_out_before, *(step.shape for step in full.before)]
    after = [*(step.shape for step in full.after), *full.left_out_after]
    more = f", and {plural(len(before + after), 'more step')}" if before or after else ""
    said = [_counts(every, shapes, len(runs)), _around(before, after), stand_ins(every, shapes)]
    return Wording(
        f"{_heading(steps)}: {' → '.join(code(shape, 40) for shape in shapes)}{more}",
        " ".join(filter(None, [*said, _varying(passes)])),
        f"{_suggestion(full.in_full)} {left_out(full)}".rstrip(),
        {
            "steps": shapes if len(shapes) >= SHORTEST else list(commands(shapes)),
            "wall_seconds": round(sum(timed), 1) if timed else None,
        },
    )


def left_out(facts: Facts) -> str:
    """Say which steps are too many for the fix. Empty if none is."""
    sides = _sides(facts.left_out_before, facts.left_out_after)
    return sides and f"This holds at most {MOST_COMMANDS} commands and leaves out the rest: also do {sides}."


def _around(before: Sequence[str], after: Sequence[str]) -> str:
    sides = _sides(before, after)
    return sides and f"Nearly every time, they also did {sides}. The cost does not count those."


def _sides(before: Sequence[str], after: Sequence[str]) -> str:
    sides = {"first": before, "afterwards": after}
    return ", and ".join(f"{listed(shapes)} {when}" for when, shapes in sides.items() if shapes)


def stand_ins(every: Sequence[Facts], shapes: Sequence[str]) -> str:
    """Count the latest passes that used another check for one of these jobs. Empty if none did."""
    own, latest = commands(shapes), every[-LATEST:]
    used = Counter(part for each in latest for part in dict.fromkeys(_commands(each)) if job(part) in CHECKS)
    others = [part for part, _ in used.most_common() if part not in own][:_STAND_INS]
    rivals = [part for part in dict.fromkeys(own) if job(part) in map(job, others)]
    counts = ", ".join(f"{used[part]} had {code(part, 40)}" for part in (*rivals, *others))
    return f"Of the latest {len(latest)} times, {counts}." if others else ""


def _commands(facts: Facts) -> Sequence[str]:
    return commands(step.shape for step in facts.steps)


def _heading(steps: Sequence[Performed]) -> str:
    jobs = list(dict.fromkeys(map(job, commands(step.shape for step in steps))))
    if len(jobs) > 1 and CHECKS.issuperset(jobs):
        return f"{', '.join(jobs[:-1]).capitalize()} and {jobs[-1]} are run one by one"
    if all(map(is_inquiry, jobs)) and (asked := endpoint(steps[-1].text)):
        ending = "/".join(re.sub(r"^\d+$|.*\$.*", "…", part) for part in asked.split("/")[-_PATH_PARTS:])
        return f"Same steps each time to fetch {code(ending, 40)}"
    return "Same steps each time"


def _counts(every: Sequence[Facts], shapes: Sequence[str], runs: int) -> str:
    own = commands(shapes)
    whole = sum(_commands(each) == own for each in every)
    times = f"{plural(len(every), 'time')} in {plural(runs, 'run')}, going back to the model between steps"
    if whole == len(every):
        return f"Agents went through {listed(shapes)} {times}."
    named = listed(list(dict.fromkeys(own)))
    if any(job(each) in CHECKS for each in own):
        named += ", or checks that do the same job,"
    return f"Agents took two or more of {named} {times}. {whole:,} of those were just these, in this order."


def _varying(passes: Sequence[Facts]) -> str:
    """Name the steps that have no usual arguments, or say that some are not known."""
    latest = passes[-LATEST:]
    varying = [
        taken[0].shape
        for taken in zip(*(each.steps for each in latest), strict=True)
        if max(Counter(map(_arguments, taken)).values()) < len(latest) / 2
    ]
    if varying:
        return f"The arguments of {listed(list(dict.fromkeys(varying)))} differ."
    is_known = all(step.whole for each in latest for step in each.steps)
    return "" if is_known else "Some of the arguments are not known."


def _arguments(step: Performed) -> Hashable:
    """Give what a step did, without its looks and the trimming of its output."""
    with suppress(NotPlain):
        if step.shell:
            return tuple(line.words for line in essentials(read([step], ())))
    return step.text


def _suggestion(steps: Sequence[Performed]) -> str:
    named = listed([as_typed(step.shape, [step]) for step in steps])
    actions = {step.action for step in steps}
    if Action.EDIT in actions:
        return f"Write a skill that lists {named}, with one call for commands that follow each other."
    if Action.CALL in actions:
        return f"Give the agent one tool that does {named} in a single call."
    return f"Have the project's instructions say to run {named} in one call, as a chain or a script."
