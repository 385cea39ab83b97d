"""Say what other runs would keep of those that are about to be deleted, and delete them if asked."""

from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from ingest.models import Run
from ingest.store.database import batches
from ingest.store.forks import Held, held, holders_of
from insights.accounts.access import Viewer
from insights.text.amounts import money
from insights.text.phrases import plural
from insights.upkeep.erase import erase_runs, with_subagents

FORKS, OTHERS = "forks", "others"  # the groups, by which a form chooses them
_MOST_NAMED = 20  # so that the question stays on the screen


@dataclass(frozen=True)
class Copies:
    """Runs that hold history of those to be deleted: their forks, or the others."""

    group: str
    count: int
    held: Held
    named: list[Run]  # which the viewer may open
    deletable: list[int]  # which the viewer may delete

    def sentence(self, going: bool = False) -> str:
        """Say what they hold. `going` is whether the forks are to be deleted too."""
        cost = "" if self.held.cost_usd is None else f" and their cost, {money(self.held.cost_usd)}"
        what = f"{plural(self.held.steps, 'shared step' if self.group == OTHERS else 'copied step')}{cost}"
        keep, them = ("keeps", "it is") if self.count == 1 else ("keep", "they are")
        if self.group == OTHERS:
            return f"{plural(self.count, 'other run')} began the same way, and {keep} {what}:"
        if going:
            return f"{plural(self.count, 'fork')} will go too, with {what}:"
        return f"{plural(self.count, 'fork')} {keep} {what}, unless {them} deleted too:"

    @property
    def unnamed(self) -> str:
        more = self.count - len(self.named)
        return f"{plural(more, 'more run' if self.named else 'run')}, not shown here" if more else ""

    @property
    def offer(self) -> str:
        if not self.deletable:
            return ""
        noun = "fork" if self.group == FORKS else "other run"
        if len(self.deletable) < self.count:
            return f"Delete {len(self.deletable):,} of the {noun}s too: the rest are not yours"
        return f"Delete the {noun if self.count == 1 else plural(self.count, noun)} too"


def copies_of(runs: QuerySet[Run], viewer: Viewer) -> list[Copies]:
    """List the forks of these runs and their subagents, with forks of forks, and then other holders."""
    doomed = {run.id for run in with_subagents(runs)}
    found = holders_of(doomed)
    others, forks = found.others, set[int]()
    going = set(doomed)
    while found.forks:
        forks |= found.forks
        for batch in batches(list(found.forks)):
            going.update(run.id for run in with_subagents(Run.objects.filter(id__in=batch)))
        found = holders_of(going)
    groups = ((FORKS, forks), (OTHERS, others - going))
    return [_copies(group, ids, doomed, viewer) for group, ids in groups if ids]


def copies_of_run(run: Run, viewer: Viewer) -> list[Copies]:
    return copies_of(Run.objects.filter(id=run.id), viewer)


def _copies(group: str, ids: Collection[int], doomed: Collection[int], viewer: Viewer) -> Copies:
    rows = [row for _, row in sorted(Run.objects.in_bulk(list(ids)).items())]
    named = [row for row in rows if viewer.may_open(row)][:_MOST_NAMED]
    deletable = [row.id for row in rows if viewer.may_delete(row)]
    return Copies(group, len(rows), held(doomed, ids), named, deletable)


def erase_copies(copies: Sequence[Copies], chosen: Container[str]) -> int:
    """Delete what the viewer may of the chosen groups."""
    ids = [run for each in copies if each.group in chosen for run in each.deletable]
    return sum(erase_runs(Run.objects.filter(id__in=batch)) for batch in batches(ids))
