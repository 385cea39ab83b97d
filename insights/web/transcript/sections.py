"""A transcript in sections, so that a run of any length opens at once, at any step."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from ingest.models import Run
from insights.accounts.access import Viewer
from insights.models import Finding
from insights.queries import transcript as queries
from insights.queries.run_costs import calls_from, costs_of
from insights.queries.transcript import StepRow
from insights.web.transcript.costs import worded
from insights.web.transcript.outline import Repeat, repeats_in, widened
from insights.web.transcript.steps import ShownStep, load_shown

AT_ONCE = 100  # steps or repeats
LEAD_IN = 20  # of those, before the step that a link names
COSTLIEST = LATEST = 5
MOST_REDRAWN = 500  # steps or repeats of a page that follows its run, and steps inside each repeat
_REACH = 400  # steps to either side of one, which mostly hold its section


class Gap(NamedTuple):
    """Steps that are not loaded yet."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


class ShownRepeat(NamedTuple):
    """A repeat, collapsed to one round of its calls."""

    repeat: Repeat
    cycle: list[ShownStep]
    cost: str  # of all its steps
    cited: bool
    findings: list[Finding]
    note: str
    inside: "Section | None"  # loaded only when it holds a step that a link names, or that is in use

    @property
    def first(self) -> int:
        return self.repeat.start


class Section(NamedTuple):
    """The steps that are loaded at once, between the gaps on either side."""

    earlier: Gap
    blocks: list[ShownStep | ShownRepeat]
    later: Gap
    expanded: bool  # it is the inside of a repeat, so nothing in it is collapsed


class Transcript:
    """A run's steps. Those that are `opened` have their bodies, and no repeat hides them or the `kept`."""

    def __init__(
        self, run: Run, viewer: Viewer, opened: Set[int] = frozenset(), kept: Set[int] = frozenset()
    ) -> None:
        self._opened, self._kept = opened, sorted({*opened, *kept})
        self.run = run
        self.viewer = viewer
        self.rows = queries.step_rows(run, viewer)
        self.costs = costs_of(run, viewer)
        self.later_calls = calls_from(run, len(self.costs.call_usd), viewer) if self.costs else []
        self.findings = queries.findings(run, viewer)
        self._cited = {step for finding in self.findings for step in finding.steps}
        self._beginning = defaultdict(list)
        for finding in self.findings:
            self._beginning[finding.step].append(finding)

    def around(self, step: int | None) -> Section:
        """Load a section from the top, or from a little before this step, which is opened."""
        return self._around(step, Gap(0, len(self.rows)), expanded=False)

    def fill(self, gap: Gap, expanded: bool, backwards: bool) -> Section:
        """Load the first steps of a gap, or its last."""
        entries = self._entries(gap, expanded)
        return self._section(entries[-AT_ONCE:] if backwards else entries[:AT_ONCE], gap, expanded, None)

    def again(self, shown: Gap, step: int | None) -> Section:
        """Load again the steps that a page shows, and those after them if they are few."""
        entries = self._entries(Gap(shown.start, len(self.rows)), expanded=False)
        known = bisect_left(entries, shown.stop, key=lambda entry: _extent(entry).start)
        drawn = entries if len(entries) - known <= AT_ONCE else entries[: known or AT_ONCE]
        return self._section(drawn[:MOST_REDRAWN], Gap(0, len(self.rows)), False, step)

    def costliest_and_latest(self) -> tuple[list[ShownStep], list[ShownStep]]:
        """Load the steps that are listed beside the transcript, the dearest and the newest first."""
        numbers = self.costs.costliest(COSTLIEST) if self.costs else []
        costliest = [self.rows[number] for number in numbers if number < len(self.rows)]
        latest = self.rows[-LATEST:][::-1]
        loaded = load_shown(self.run, [*costliest, *latest], self.costs, self.viewer)

        def shown(rows: Sequence[StepRow]) -> list[ShownStep]:
            return [loaded[row.number] for row in rows if row.number in loaded]

        return shown(costliest), shown(latest)

    def _around(self, step: int | None, within: Gap, expanded: bool) -> Section:
        # Repeats are sought only near the step, and in all of the run if those leave too few entries.
        at = step or 0
        near = Gap(*widened(self.rows, at - _REACH, at + _REACH))
        for part in (within,) if expanded else (near, within):
            entries = self._entries(part, expanded)
            first = bisect_right(entries, at, key=lambda entry: _extent(entry).start) - 1 - LEAD_IN
            shown = entries[max(first, 0) :][:AT_ONCE]
            if (first >= 0 or part.start == within.start) and (
                len(shown) == AT_ONCE or part.stop == within.stop
            ):
                break
        return self._section(shown, within, expanded, step)

    def _entries(self, within: Gap, expanded: bool) -> list[StepRow | Repeat]:
        rows = self.rows[within.start : within.stop]
        entries: list[StepRow | Repeat] = []
        done = within.start
        for repeat in [] if expanded else repeats_in(rows):
            entries += [*self.rows[done : repeat.start], repeat]
            done = repeat.stop
        return [*entries, *self.rows[done : within.stop]]

    def _section(
        self, entries: Sequence[StepRow | Repeat], within: Gap, expanded: bool, step: int | None
    ) -> Section:
        if not entries:
            return Section(Gap(0, 0), [], Gap(0, 0), expanded)
        rows = (row for entry in entries for row in (entry.cycle if isinstance(entry, Repeat) else [entry]))
        loaded = load_shown(self.run, list(rows), self.costs, self.viewer)
        blocks: list[ShownStep | ShownRepeat] = []
        for entry in entries:
            steps = range(*_extent(entry))
            cited = not self._cited.isdisjoint(steps)
            # What a repeat says above itself is not said again inside it.
            findings = [] if expanded else [each for n in steps for each in self._beginning.get(n, [])]
            note = "" if expanded else self._note(steps.start)
            if isinstance(entry, Repeat):
                inside = self._inside(_extent(entry), step)
                cycle = [loaded[row.number] for row in entry.cycle if row.number in loaded]
                blocks.append(ShownRepeat(entry, cycle, self._cost(entry), cited, findings, note, inside))
            elif shown := loaded.get(entry.number):
                shown = replace(shown, cited=cited, findings=findings, note=note, current=step in steps)
                blocks.append(replace(shown, opened=shown.current or entry.number in self._opened))
        earlier = Gap(within.start, _extent(entries[0]).start)
        return Section(
            earlier, blocks, Gap(_extent(entries[-1]).stop, min(within.stop, len(self.rows))), expanded
        )

    def _inside(self, repeat: Gap, step: int | None) -> Section | None:
        """Load the steps of a repeat that are in use, out to either of its ends if that is near."""
        kept = self._kept[bisect_left(self._kept, repeat.start) : bisect_left(self._kept, repeat.stop)]
        if not kept:
            return self._around(step, repeat, expanded=True) if step in range(*repeat) else None
        start = repeat.start if kept[0] - repeat.start <= AT_ONCE else kept[0]
        stop = repeat.stop if repeat.stop - kept[-1] <= AT_ONCE else kept[-1] + 1
        return self._section(self.rows[start:stop][-MOST_REDRAWN:], repeat, True, step)

    def _cost(self, repeat: Repeat) -> str:
        if self.costs and self.costs.covers(repeat.stop - 1):
            return worded(self.costs.of_steps(repeat.start, repeat.stop))
        return ""

    def _note(self, step: int) -> str:
        inherited = self.rows[step].inherited
        if inherited == (step > 0 and self.rows[step - 1].inherited):
            return ""
        if inherited:
            return "History copied from another run, where its calls are counted"
        return "This run’s own steps begin here"


def _extent(entry: StepRow | Repeat) -> Gap:
    return Gap(entry.start, entry.stop) if isinstance(entry, Repeat) else Gap(entry.number, entry.number + 1)
