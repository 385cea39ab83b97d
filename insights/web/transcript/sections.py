"""A transcript by parts, so that a run of any length opens at once, at any step."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ingest.models import Run
from ingest.store import load_steps
from insights.models import Finding
from insights.web.transcript.outline import Fold, Row, folds_of, rows_of
from insights.web.transcript.steps import Shown

AT_ONCE = 100  # steps or folds
LEAD_IN = 20  # of those, before the step that a link names


class Gap(NamedTuple):
    """Steps that are not loaded yet."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


class Folded(NamedTuple):
    fold: Fold
    cycle: list[Shown]
    cited: bool
    findings: list[Finding]
    note: str
    inside: "Section | None"  # loaded only when it holds the step that a link names


class Section(NamedTuple):
    earlier: Gap
    blocks: list[Shown | Folded]
    later: Gap
    unfolded: bool


class Transcript:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.rows = rows_of(run)
        findings = run.findings.counted().select_related("insight").defer("data", "receipt")
        self.findings = list(findings.order_by("step", "insight"))
        self._cited = {step for finding in self.findings for step in finding.steps}
        self._beginning = defaultdict(list)
        for finding in self.findings:
            self._beginning[finding.step].append(finding)

    def around(self, step: int | None) -> Section:
        """From the top, or from a little before this step, which is opened."""
        return self._around(step, Gap(0, len(self.rows)), unfolded=False)

    def fill(self, gap: Gap, unfolded: bool, backwards: bool) -> Section:
        """The first steps of a gap, or its last."""
        entries = self._entries(gap, unfolded)
        return self._part(entries[-AT_ONCE:] if backwards else entries[:AT_ONCE], gap, unfolded, None)

    def _around(self, step: int | None, within: Gap, unfolded: bool) -> Section:
        entries = self._entries(within, unfolded)
        first = max(bisect_right(entries, step or 0, key=lambda entry: _extent(entry).start) - 1 - LEAD_IN, 0)
        return self._part(entries[first : first + AT_ONCE], within, unfolded, step)

    def _entries(self, within: Gap, unfolded: bool) -> list[Row | Fold]:
        rows = self.rows[within.start : within.stop]
        entries: list[Row | Fold] = []
        done = within.start
        for fold in [] if unfolded else folds_of(rows):
            entries += [*self.rows[done : fold.start], fold]
            done = fold.stop
        return [*entries, *self.rows[done : within.stop]]

    def _part(self, entries: Sequence[Row | Fold], within: Gap, unfolded: bool, step: int | None) -> Section:
        if not entries:
            return Section(Gap(0, 0), [], Gap(0, 0), unfolded)
        rows = (row for entry in entries for row in (entry.cycle if isinstance(entry, Fold) else [entry]))
        texts = load_steps(self.run.id, [row.number for row in rows])
        blocks: list[Shown | Folded] = []
        for entry in entries:
            steps = range(*_extent(entry))
            cited = not self._cited.isdisjoint(steps)
            # What a fold says above itself is not said again inside it.
            findings = [] if unfolded else [each for n in steps for each in self._beginning.get(n, [])]
            note = "" if unfolded else self._note(steps.start)
            if isinstance(entry, Fold):
                inside = self._around(step, _extent(entry), unfolded=True) if step in steps else None
                cycle = [
                    Shown(self.run, row, texts[row.number]) for row in entry.cycle if row.number in texts
                ]
                blocks.append(Folded(entry, cycle, cited, findings, note, inside))
            elif entry.number in texts:  # a writer may have come between the queries
                blocks.append(
                    Shown(self.run, entry, texts[entry.number], step in steps, cited, findings, note)
                )
        earlier = Gap(within.start, _extent(entries[0]).start)
        return Section(
            earlier, blocks, Gap(_extent(entries[-1]).stop, min(within.stop, len(self.rows))), unfolded
        )

    def _note(self, step: int) -> str:
        inherited = self.rows[step].inherited
        if inherited == (step > 0 and self.rows[step - 1].inherited):
            return ""
        if inherited:
            return "History copied from another run, where its cost is counted"
        return "This run’s own steps begin here"


def _extent(entry: Row | Fold) -> Gap:
    return Gap(entry.start, entry.stop) if isinstance(entry, Fold) else Gap(entry.number, entry.number + 1)
