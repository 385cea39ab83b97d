"""The stages that merge what was handed to a person with the copy that they had sent themselves."""

from typing import TypeVar

from django.db.models import Exists, F, OuterRef

from ingest.models import Assembly, ErasedRun, Handover, Run
from ingest.store import Origin, load, pieces, save, stale_days, writing
from ingest.store.correct import split
from ingest.store.handover import unmerged
from ingest.store.labelled import find_copy, save_labelled
from ingest.store.save import portions_of
from insights.models import Insight
from insights.pipeline import findings
from insights.pipeline.removal import remove
from insights.pipeline.stage import Attempt, Id, Stage

Doubled = TypeVar("Doubled", Run, Assembly)


def _pair(model: type[Doubled], attempt: Attempt) -> tuple[Doubled, Doubled] | None:
    """Give a handed-over row, now its person's, and their own copy. None if there is nothing to merge."""
    attempt.stage.records([attempt.id]).delete()  # it is done once, and a failure undoes this too
    if (handed := unmerged(model).filter(id=attempt.id).first()) is None:
        return None
    handed.person_id = Handover.objects.get(key=handed.key).person_id
    copies = model.objects.filter(key=handed.key)
    own = next((each for each in copies if each.person_id == handed.person_id), None)
    handed.save(update_fields=["person"])
    if isinstance(handed, Run):
        stale_days.mark([handed.id])
    if isinstance(handed, Run) and handed.label and (own is None or own.label):
        own = find_copy(handed)
    return (handed, own) if own else None


def _merge_assemblies(attempt: Attempt) -> None:
    with writing():
        if pair := _pair(Assembly, attempt):
            handed, own = pair
            lost = any(each.lost_pieces or (each.run and each.run.expired) for each in pair)
            pieces.absorb(own, handed)
            Assembly.objects.filter(id=own.id).update(
                run=own.run_id or handed.run_id, lost_pieces=lost, stale=True, revision=F("revision") + 1
            )
    attempt.finished = True


def _merge_runs(attempt: Attempt) -> None:
    with writing():
        if pair := _pair(Run, attempt):
            _merge(*_in_order(*pair))
        else:  # its person may have deleted their copy meanwhile
            erased = ErasedRun.objects.filter(key=OuterRef("key"), person=OuterRef("person"))
            Run.objects.filter(Exists(erased), id=attempt.id).update(withdrawn=True)
    attempt.finished = True


def _in_order(handed: Run, own: Run) -> list[Run]:
    """Give the copy whose row stays, and then the other.

    What was found in expired steps cannot be found again, so their copy stays unless the other has them.
    """
    more, less = sorted(
        (handed, own), key=lambda row: (row.withdrawn, -row.expired_steps, -row.step_count, -row.model_calls)
    )
    if more.expired_steps and not (less.expired_steps or less.withdrawn):
        return [more, less] if {*_step_keys(more)} - {*_step_keys(less)} else [less, more]
    return [more, less]


def _step_keys(row: Run) -> list[str]:
    return [step.key for step in load(row).run.steps]


def _take_findings(kept: Run, other: Run) -> None:
    """Move what was found in steps that have expired in `kept`, which may not have counted them till now."""
    pairs = zip(_step_keys(kept)[: kept.expired_steps], _step_keys(other), strict=False)
    same = {number for number, (one, another) in enumerate(pairs) if one == another}
    found = {(each.insight_id, step) for each in kept.findings.all() for step in each.steps}
    for each in other.findings.all():
        if same.issuperset(each.steps) and found.isdisjoint((each.insight_id, step) for step in each.steps):
            other.findings.filter(id=each.id).update(run=kept, charged=False)
            findings.mark_stale([each.insight_id])


def _merge(kept: Run, other: Run) -> None:
    """Delete `other`, and save what it held into `kept`, as if each of its readings had just arrived."""
    copies = [] if other.withdrawn else split(load(other).run, portions_of(other))
    other.assemblies.update(run=kept)
    if other.project_id != kept.project_id:  # so that its insights' statuses follow
        other.project = kept.project
        findings.refile(other)
    if kept.expired_steps:
        with stale_days.changing([kept.id, other.id]):
            _take_findings(kept, other)
    for insight in Insight.objects.filter(fixed_at__isnull=False).exclude(runs_ahead=[]):
        if other.id in insight.runs_ahead:
            Insight.objects.filter(id=insight.id).update(runs_ahead=[*insight.runs_ahead, kept.id])
    Handover.objects.update_or_create(
        key=kept.key, defaults={"person_id": kept.person_id, "former_id": other.id}
    )
    remove([other.id])
    for reading, run in reversed(copies):
        store = save_labelled if run.label and len(copies) == 1 else save
        run.source_id = kept.source_id
        store(run, Origin(other.file, other.clue_name, kept.person_id, reading=reading))


def _version() -> str:
    return "1"


def _waiting(stage: Stage) -> list[Id]:
    if not Handover.objects.exists():
        return []
    rows = unmerged(Run) if stage.subjects is Run else unmerged(Assembly)
    return list(rows.values_list("id", flat=True))


# An assembly goes first: it takes the other's run along, until that is merged too.
MERGES = (
    Stage("merge traces", Assembly, _version, _merge_assemblies, _waiting),
    Stage("merge copies", Run, _version, _merge_runs, _waiting),
)
