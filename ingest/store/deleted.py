"""Know a deleted labelled run again, by hashes of its steps that are kept beside the hash of its id.

Its id alone does not settle that: a window of it, or a copy in another file, can have another,
and another conversation can have the same.

A conversation with a deleted run's id is let in if its opening steps differ. It is turned away even so if
that id is a UUID, or if the deleted run had expired or was read by another release.
"""

from functools import cached_property

from django.db.models import Exists, OuterRef, Q

from ingest.formats.shared.values import as_text, hash_of
from ingest.models import ErasedRun, Handover
from ingest.store.database import key_of
from ingest.store.load import Stored
from ingest.store.save import portions_of
from ingest.trace import Run, Step

_OPENING_STEPS = 32  # a conversation that is alike for this long is taken to be the deleted one
_WINDOW_STEPS = 3  # two conversations can share a step and its time, but hardly several


def keys_of(stored: Stored) -> set[str]:
    """Give the keys to keep of a labelled run that is being deleted."""
    row, run = stored.row, stored.run
    # Without its text, it is known by no step, so that any conversation can be a longer copy of it.
    opening = _opening(run)[: 1 if row.expired_steps else None]
    keys = {*opening, _end(opening[-1]), _whole(run), *_moments(run)}
    if len(versions := {portion.reading.versions for portion in portions_of(row)}) == 1:
        keys.add(_read_by(row.key, *versions))
    return keys


def label_key(agent: str, label: str | None) -> str:
    """Give the key that is kept if any run of this label was deleted."""
    return key_of(agent, f"label {label}")


class Deleted:
    """How a new run, redacted and read by these `versions`, stands to the deleted ones of its label."""

    def __init__(self, run: Run, versions: tuple[int, int], person: int | None) -> None:
        self._run, self._versions, whose = run, versions, Q(person=person)
        if person is None:  # this machine's logs may have been handed over
            whose |= Q(Exists(Handover.objects.filter(person=OuterRef("person"))))
        self._erased = ErasedRun.objects.filter(whose)

    def is_copy(self) -> bool:
        """Whether the run equals a deleted one, or begins with steps that it took at the same times."""
        if not self._kept({label_key(self._run.agent, self._run.label)}):
            return False
        first = set(_moments(self._run)[:_WINDOW_STEPS])
        return len(self._kept(first)) == _WINDOW_STEPS or bool(self._kept({_whole(self._run)}))

    def parting(self, source_id: str) -> str | None:
        """Hash where the run leaves the deleted one of this id. None if it may be that, or none had it."""
        read_alike = _read_by(key_of(self._run.agent, source_id), self._versions)
        if self._run.label_is_unique or not self._kept({read_alike}):
            return None
        return self._first_new and hash_of(source_id, self._first_new)

    @cached_property
    def _first_new(self) -> str | None:
        opening = _opening(self._run)
        kept = self._kept({*opening, *map(_end, opening)})
        if not kept.isdisjoint(map(_end, opening)):
            return None
        return next((key for key in opening if key not in kept), None)

    def _kept(self, keys: set[str]) -> set[str]:
        return set(self._erased.filter(key__in=keys).values_list("key", flat=True))


def _opening(run: Run) -> list[str]:
    """Hash each beginning of a run's steps, from none on."""
    keys = [label_key(run.agent, run.label)]
    for step in run.steps[:_OPENING_STEPS]:
        keys.append(key_of(keys[-1], _said(step)))
    return keys


def _moments(run: Run) -> list[str]:
    label = label_key(run.agent, run.label)
    return [key_of(label, hash_of(step.at, _said(step))) for step in run.steps if step.at]


def _whole(run: Run) -> str:
    steps = [(step.at, _said(step), step.result) for step in run.steps]
    calls = [(call.model, call.tokens) for call in run.calls]
    return key_of(label_key(run.agent, run.label), run.repository, run.cwd, steps, calls)


def _said(step: Step) -> str:
    """Hash a step without its result, which a copy may lack, and up to any secret, which rules may move."""
    texts = (step.text, as_text(step.arguments))
    return hash_of(step.tool, [text.partition("[redacted-")[0] for text in texts])


def _end(beginning: str) -> str:
    return key_of(beginning, "end")


def _read_by(key: str, versions: tuple[int, int]) -> str:
    return key_of(key, f"read by {versions}")
