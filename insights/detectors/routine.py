"""The agent works through the same steps in run after run, where one script would do.

## Finds
The same three to six consecutive steps, arguments aside, in at least three of a project's runs:
`git tag v1.4.0` and `git tag v1.5.0` are one step, and so are several calls of one command in a row. The
steps must be at least two calls that do different things, and commands joined by `&&` each count towards the
three. Searches and reads are trimmed from the ends, and so are looks such as `git status` where three steps
remain. An edit is part of a routine only where every run edits the same file. Of sequences that overlap, the
one in most runs is kept, and then the longest.

## Costs
Its model calls, less the one that would start a script and those that write an edit.
The results are not charged, since a script would print them too.

## Stays silent
- On searching, reading, editing and testing, which is what all coding looks like.
- On named tools that end in a search, or turn to an unrelated listing.
- On steps that failed or were declined, and on code that the model wrote for the occasion.
- On all-purpose steps, such as `mkdir`, `cp` and clicks in a browser, unless their arguments recur too.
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
from insights.detectors.base import CrossRun, Detector, Finding, Overlap, Theme, Wording
from insights.detectors.routines.chores import Chore, Move, Role, stretches
from insights.detectors.routines.sequences import SHORTEST, commands, routines, saved
from insights.ledger.claim import Claim
from insights.text.phrases import code, plural
from insights.timeline.timeline import Timeline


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
    whole: bool  # false if a text was cut or not recorded, and so must not be run
    more: tuple[str, ...] = ()  # the texts of further calls of this shape, made straight after


class Facts(Struct, frozen=True):
    """One pass through a routine. A run has a finding for each."""

    steps: tuple[Performed, ...]
    wall_seconds: float | None


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    kept = [
        stretch
        for stretch in stretches(timeline)
        if len({each.shape for each in stretch if each.role is Role.WORK}) > 1
    ]
    return Signal(kept) if kept else None


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    by_run = {run: signal.stretches for run, signal in signals.items()}
    for shapes, performances in routines(by_run, thresholds.min_runs):
        subject = " → ".join(shapes)
        for run, chores in performances:
            steps = tuple(map(_performed, chores))
            moves = [move for chore in chores for move in chore.moves]
            cited = tuple(move.index for move in moves)
            detail = " → ".join(code(step.text if step.shell else step.shape, 40) for step in steps)
            facts = Facts(steps, _wall_seconds(moves))
            yield run, Finding(subject, cited, detail, facts, Claim(shares=tuple(saved(chores))))


def _performed(chore: Chore) -> Performed:
    first, *rest = chore.moves
    whole = all(move.whole and move.shell == first.shell for move in chore.moves)
    more = tuple(move.text for move in rest)
    return Performed(chore.shape, chore.action, chore.tool, first.text, first.shell, whole, more)


def _wall_seconds(moves: Sequence[Move]) -> float | None:
    """From the first step's start to the last one's end, or failing that the time in tools."""
    spans = [(move.start, move.start + (move.seconds or 0)) for move in moves if move.start is not None]
    if len(spans) == len(moves):
        return max(end for _, end in spans) - min(spans)[0]
    timed = [move.seconds for move in moves if move.seconds is not None]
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


DETECTOR = Detector(
    kind="routine",
    theme=Theme.ROUTINE,
    version=1,
    rank=90,
    overlap=Overlap.RESTATES,
    doc=__doc__,
    thresholds=Thresholds,
    facts=Facts,
    word=word,
    across=CrossRun(Signal, extract, compare),
)
