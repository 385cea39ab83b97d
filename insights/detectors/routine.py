"""The agent works through the same steps in run after run, where one script would do.

## Finds
The same three to six consecutive steps, arguments aside, in three or more runs of a project: `git tag v1.4.0`
and `git tag v1.5.0` are one step. They must do at least three different things, of which two are commands or
named tools. Searches and reads are trimmed from the ends. An edit is part of a routine only where every run
edits the same file. Of sequences that overlap, the one in most runs is kept, and then the longest.

## Costs
The model calls that one script would save: all but the call that starts it, and those that write an edit.
The results are not charged, since a script would print them too.

## Stays silent
- On searching, reading, editing and testing, which is what all coding looks like.
- On steps that failed or were declined, and on code that the model wrote for the occasion.
- On steps with a person's prompt between them.
- On steps that the agent already issues in one model call.
- On a sequence repeated within one run, or copied into a fork.

## Example
Four runs each call `npm version`, `npm run build`, `git tag` and `git push`. Only the version differs.

## What to do
Put the steps in a script that takes what varies as a parameter, and name it in the project's instructions
file or in a skill. Where the steps are named tools, offer one tool that does them all.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from insights.detectors.base import Claim, CrossRun, Detector, Finding, Theme, Wording
from insights.detectors.routines.chores import Chore, Role, stretches
from insights.detectors.routines.sequences import SHORTEST, routines, saved
from insights.detectors.text import code, plural
from insights.detectors.timeline import Timeline


class Thresholds(Struct, frozen=True):
    min_runs: Annotated[int, Meta(ge=2, le=1000, description="Runs that must hold the steps.")] = 3


class Signal(Struct, frozen=True):
    stretches: list[list[Chore]]


class Performed(Struct, frozen=True):
    """One step of a routine, as one run took it."""

    shape: str
    action: Action
    tool: str
    text: str  # the shell command, a named tool's arguments as JSON, or the file, pattern or address
    shell: bool  # whether `text` is a shell command
    whole: bool  # false if `text` was cut, and so must not be run


class Facts(Struct, frozen=True):
    """One pass through a routine. A run has a finding for each."""

    steps: tuple[Performed, ...]
    wall_seconds: float | None


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    kept = [
        stretch
        for stretch in stretches(timeline)
        if len(stretch) >= SHORTEST and len({each.shape for each in stretch if each.role is Role.WORK}) > 1
    ]
    return Signal(kept) if kept else None


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    by_run = {run: signal.stretches for run, signal in signals.items()}
    for shapes, performances in routines(by_run, thresholds.min_runs):
        subject = " → ".join(shapes)
        for run, chores in performances:
            steps = tuple(Performed(c.shape, c.action, c.tool, c.text, c.shell, c.whole) for c in chores)
            cited = tuple(chore.index for chore in chores)
            detail = " → ".join(code(step.text if step.shell else step.shape, 40) for step in steps)
            facts = Facts(steps, _wall_seconds(chores))
            yield run, Finding(subject, cited, detail, facts, Claim(shares=tuple(saved(chores))))


def _wall_seconds(chores: Sequence[Chore]) -> float | None:
    """From the first step's start to the last one's end, or failing that the time in tools."""
    starts = [chore.start for chore in chores if chore.start is not None]
    if len(starts) == len(chores):
        return max(start + (chore.seconds or 0) for start, chore in zip(starts, chores, strict=True)) - min(
            starts
        )
    timed = [chore.seconds for chore in chores if chore.seconds is not None]
    return sum(timed) if timed else None


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    passes = [finding.facts for findings in runs for finding in findings]
    steps = passes[0].steps
    shapes = [step.shape for step in steps]
    listed = ", ".join(map(code, shapes[:-1])) + f" and {code(shapes[-1])}"
    varying = [code(shape) for i, shape in enumerate(shapes) if len({p.steps[i].text for p in passes}) > 1]
    varies = (
        f"The arguments of {', '.join(dict.fromkeys(varying))} differ."
        if varying
        else "The arguments are the same every time."
    )
    timed = [each.wall_seconds for each in passes if each.wall_seconds is not None]
    return Wording(
        f"Same steps in {plural(len(runs), 'run')}: {' → '.join(code(shape, 40) for shape in shapes)}",
        f"The agent went through {listed} {plural(len(passes), 'time')} in {plural(len(runs), 'run')}, "
        f"going back to the model between steps. {varies}",
        _suggestion(steps, listed, bool(varying)),
        {"steps": shapes, "wall_seconds": round(sum(timed), 1) if timed else None},
    )


def _suggestion(steps: Sequence[Performed], listed: str, varies: bool) -> str:
    actions = {step.action for step in steps}
    if Action.EDIT in actions:
        return f"Write a skill that lists {listed}, with one script for the commands."
    if Action.CALL in actions:
        return f"Give the agent one tool that does {listed} in a single call."
    parameters = ", with what differs as parameters" if varies else ""
    return f"Put {listed} in one script{parameters}, and name it in the project's instructions file."


DETECTOR = Detector(
    kind="routine",
    theme=Theme.ROUTINE,
    version=1,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
