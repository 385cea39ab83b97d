"""Store the runs and pieces of one file. A run that cannot be stored is refused, and costs no other."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice

from django.db import InterfaceError, OperationalError

from ingest import store
from ingest.formats.shared.refusals import Refusal, fault, mark_of
from ingest.models import Assembly
from ingest.redact import redact_recurring
from ingest.store import pieces
from ingest.store.database import batches
from ingest.store.extending import Extended
from ingest.store.labelled import save_labelled
from ingest.trace import Kind, Piece, Run

log = logging.getLogger(__name__)

PIECES_AT_ONCE = 500  # bounds memory, however many spans a file holds
# Notes on what a run lacks.
NO_USAGE, NO_RESULTS, NO_TIMES = "runs without token usage", "runs without tool results", "runs without times"
_DELETED = "it, or its project, was deleted"


class Saving:
    """`on_change` gets each run that changed."""

    def __init__(self, on_change: Callable[[store.Stored], None]) -> None:
        self._on_change = on_change
        self._assemblies: set[str] = set()
        self.changed: dict[str, bool] = {}  # by each run's key: whether the store learned anything of it
        self.notes: Counter[str] = Counter()
        self.refused: dict[str, Refusal] = {}  # by each run's mark, as is the next
        self.failed: dict[str, str] = {}  # the source ids of the refused that were not deleted

    def save(self, items: Iterable[tuple[Run | Piece, store.Origin]]) -> None:
        for origin, group in groupby(items, key=lambda pair: pair[1]):
            waiting: list[Piece] = []
            try:
                for item, _ in group:
                    if isinstance(item, Run):
                        self._save(item, origin)
                    else:
                        waiting.append(item)
                    if len(waiting) == PIECES_AT_ONCE:
                        self._keep(waiting, origin)
                        waiting = []
            finally:  # also what came before a reader gave up
                self._keep(waiting, origin)

    def assemble(self, person: int | None) -> None:
        """Build the runs of the pieces now, to learn which of them are refused."""
        for keys in batches(sorted(self._assemblies)):
            for assembly in Assembly.objects.filter(key__in=keys, person=person).select_related("run"):
                piece = Piece(assembly.format, assembly.source_id, "", None)
                if assembly.stale:
                    self._note(mark_of(piece), pieces.assemble(assembly))
                broken = Assembly.objects.filter(id=assembly.id).exclude(error__in=("", pieces.NO_CALLS))
                if broken.exists():
                    self.refuse(mark_of(piece), piece.source_id, "its pieces make no run")

    def count(self, run: Run, has_changed: bool) -> None:
        """Count a run that needed no saving: it is stored as it is, or was added to."""
        self.notes.update(_lacking(run))
        if not run.withdrawn:
            self._count(store.key_of(run.agent, redact_recurring(run.source_id)), has_changed)

    def refuse(self, mark: str, source_id: str, reason: str) -> None:
        self.refused[mark] = Refusal(run=mark, reason=reason, deleted=False)
        self.failed[mark] = source_id

    def _save(self, run: Run, origin: store.Origin) -> None:
        with self._refusing(run) as mark:
            self.notes.update(_lacking(run))
            result = save_labelled(run, origin) if run.label else store.save(run, origin)
            if not run.withdrawn:
                self._count(store.key_of(run.agent, run.source_id), isinstance(result, store.Stored))
            # A long run is pushed in parts. Analysing it is left to the last, or else stays due.
            if not (isinstance(result, store.Stored) and _awaits_more(result.run, origin)):
                self._note(mark, result)

    def _keep(self, waiting: list[Piece], origin: store.Origin) -> None:
        by_run = defaultdict(list)
        for piece in waiting:
            by_run[piece.format, piece.source_id].append(piece)
        for group in by_run.values():
            with self._refusing(group[0]):
                for key, news in pieces.keep(group, origin).items():
                    self._count(key, bool(news))
                    self._assemblies.add(key)

    def _count(self, key: str, is_new: bool) -> None:
        self.changed[key] = is_new or self.changed.get(key, False)

    def _note(self, mark: str, result: store.Stored | Extended | store.Result) -> None:
        if result is store.Result.ERASED:
            self.refused[mark] = Refusal(run=mark, reason=_DELETED, deleted=True)
        elif isinstance(result, store.Stored):
            try:
                self._on_change(result)
            except (OperationalError, InterfaceError):
                raise
            except Exception:  # the run is stored, and its analysis stays due
                log.debug("Could not analyse run %s", result.row.id, exc_info=True)

    @contextmanager
    def _refusing(self, item: Run | Piece) -> Iterator[str]:
        """Refuse a run if storing it raises, unless the database is away. Gives its mark as it arrived."""
        mark = mark_of(item)
        try:
            yield mark
        except (OperationalError, InterfaceError):
            raise
        except Exception as error:
            log.debug("Could not store a run", exc_info=True)
            self.refuse(mark, item.source_id, fault("storing it", error))


def _awaits_more(stored: Run, origin: store.Origin) -> bool:
    return origin.reading is not None and origin.reading.size > len(stored.steps) + len(stored.calls)


def _lacking(run: Run) -> Iterator[str]:
    """Name what detectors need and this run does not have."""
    tools = (step for step in run.steps if step.kind is Kind.TOOL)
    first_tools = list(islice(tools, 2))
    if run.calls and not any(call.tokens for call in run.calls):
        yield NO_USAGE
    if len(first_tools) > 1 and all(step.result is None for step in chain(first_tools, tools)):
        yield NO_RESULTS
    if run.steps and not any(step.at for step in run.steps):
        yield NO_TIMES
