"""Report each pass through a sequence of steps that several runs share."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Action
from insights.detectors.base import Finding
from insights.detectors.routine.chores import Chore, Move, stretches
from insights.detectors.routine.families import routines
from insights.detectors.routine.savings import saved
from insights.detectors.routine.sequences import commands
from insights.detectors.routine.surroundings import LATEST
from insights.ledger.claim import Claim
from insights.text.phrases import clip, code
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
    # The folder and text of each shell command. None if those are `text` and `more` in the run's own folder,
    # and empty if the calls did more than run commands.
    placed: tuple[tuple[str, str], ...] | None = None


class Facts(Struct, frozen=True):
    """One pass through a routine. A run has a finding for each."""

    steps: tuple[Performed, ...]
    wall_seconds: float | None
    usual: bool = True  # whether it took the routine's usual steps in their usual order
    # The steps that nearly all passes have on either side. They are in the fix, and are not charged.
    before: tuple[Performed, ...] = ()
    after: tuple[Performed, ...] = ()
    # The shapes of such steps that are too many for the fix.
    left_out_before: tuple[str, ...] = ()
    left_out_after: tuple[str, ...] = ()

    @property
    def in_full(self) -> tuple[Performed, ...]:
        return (*self.before, *self.steps, *self.after)

    def calls(self) -> list[str]:
        """List the shape of each step, and the start of each shell command."""
        return [step.shape for step in self.in_full] + [clip(step.text) for step in self.steps if step.shell]


def as_typed(shape: str, steps: Sequence[Performed]) -> str:
    """Give a shape's program the version that these steps typed: `python` may be missing beside `python3`."""
    program, space, rest = shape.partition(" ")
    typed = re.search(rf"(?<!\S){re.escape(program)}[\d.]*(?= )", " ".join(step.text for step in steps))
    return f"{typed[0]}{space}{rest}" if typed else shape


def all_passes(runs: Sequence[Sequence[Finding[Facts]]]) -> list[Facts]:
    return [finding.facts for findings in runs for finding in findings]


def usual_passes(runs: Sequence[Sequence[Finding[Facts]]]) -> list[Facts]:
    """List the passes that took the usual order, oldest first. If none is left, the last stands in for it."""
    passes = all_passes(runs)
    model = next((each for each in passes if each.usual), passes[-1])
    shapes = [step.shape for step in model.steps]
    return [each for each in passes if [step.shape for step in each.steps] == shapes]


def full_passes(runs: Sequence[Sequence[Finding[Facts]]]) -> list[Facts]:
    """Pick the latest usual passes that have all the steps around them, in their commonest order."""
    passes = usual_passes(runs)[-LATEST:]
    forms = [tuple(step.shape for step in each.in_full) for each in passes]
    counts = Counter(reversed(forms))
    # One pass alone shows no habit, and no script can be made from it.
    best = max(counts, key=lambda form: (counts[form] > 1, len(commands(form)), counts[form]))
    return [each for each, form in zip(passes, forms, strict=True) if form == best]


def extract(timeline: Timeline, thresholds: Thresholds) -> Signal | None:
    kept = stretches(timeline)
    return Signal(kept) if kept else None


def compare(signals: Mapping[int, Signal], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    by_run = {run: signal.stretches for run, signal in signals.items()}
    for subject, passes in routines(by_run, thresholds.min_runs):
        for run, chores, own, usual, before, after in passes:
            steps = tuple(map(_performed, own))
            moves = [move for chore in chores for move in chore.moves]
            cited = tuple(move.index for move in moves)
            detail = " → ".join(code(step.text if step.shell else step.shape, 40) for step in steps)
            facts = Facts(
                steps,
                _wall_seconds(moves),
                usual,
                before=tuple(map(_performed, reversed(before.kept))),
                after=tuple(map(_performed, after.kept)),
                left_out_before=tuple(chore.shape for chore in reversed(before.left_out)),
                left_out_after=tuple(chore.shape for chore in after.left_out),
            )
            yield run, Finding(subject, cited, detail, facts, Claim(shares=tuple(saved(chores))))


def _performed(chore: Chore) -> Performed:
    first, *rest = chore.moves
    whole = all(move.whole and move.shell == first.shell for move in chore.moves)
    more = tuple(move.text for move in rest)
    return Performed(
        chore.shape, chore.action, chore.tool, first.text, first.shell, whole, more, _placed(chore.moves)
    )


def _placed(moves: Sequence[Move]) -> tuple[tuple[str, str], ...] | None:
    if all(move.placed is None for move in moves):
        return None
    if any(move.placed == () for move in moves):
        return ()
    return tuple(each for move in moves for each in move.placed or [(".", move.text)])


def _wall_seconds(moves: Sequence[Move]) -> float | None:
    """Measure from the first step's start to the last one's end, or failing that the time in tools."""
    spans = [(move.start, move.start + (move.seconds or 0)) for move in moves if move.start is not None]
    if len(spans) == len(moves):
        return max(end for _, end in spans) - min(spans)[0]
    timed = [move.seconds for move in moves if move.seconds is not None]
    return sum(timed) if timed else None
