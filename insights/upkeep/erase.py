"""Delete runs, a project or a person's data, so that sync and push do not bring them back.

Totals and the inbox are right when these return. A job then compares the remaining runs again.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Replace

from ingest.imports import uploads
from ingest.imports.files import DELETED_RUNS, ERASED_NAME, erased_name
from ingest.models import Assembly, ErasedRun, Import, ImportedFile, Job, Project, Run
from ingest.store import deleted, load, writing
from ingest.store.database import batches, insert
from ingest.store.merges import merged_with
from insights import pipeline
from insights.models import (
    Budget,
    BudgetAlert,
    CallCounts,
    Event,
    Insight,
    LiveRun,
    LiveTrip,
    PatternTotals,
    Tuning,
)
from insights.pipeline.removal import RUNS_AT_ONCE, remove


class _Doomed(NamedTuple):
    id: int
    key: str
    person: int | None
    file: str


def erase_run(run: Run) -> int:
    return erase_runs(Run.objects.filter(id=run.id))


def erase_runs(runs: QuerySet[Run]) -> int:
    """Delete runs and their subagents. Gives the number of runs deleted."""
    doomed = with_subagents(runs)
    _forget_files(doomed)
    # Subagents go first, so that an interrupted deletion can be asked for again.
    for batch in batches(doomed[::-1], RUNS_AT_ONCE):
        with writing():
            ids, keys = [run.id for run in batch], {(run.key, run.person) for run in batch}
            for row in Run.objects.filter(id__in=ids).exclude(label=""):
                keys.update((key, row.person_id) for key in deleted.keys_of(load(row)))
            insert(ErasedRun, ("key", "person_id"), list(keys))
            remove(ids)
    pipeline.refresh()
    pipeline.settle_soon()
    return len(doomed)


def own_runs(project: Project) -> QuerySet[Run]:
    """Give the runs that deleting a project would delete: its own, and those of any merged into it."""
    return Run.objects.filter(unmerged_project__in=[project, *merged_with(project)])


def erase_project(project: Project) -> int:
    """Delete a project and those merged into it. Only their names stay, to turn later runs away."""
    if Project.objects.filter(id=project.id, merged_into__isnull=False).exists():
        pipeline.merge_projects(project, None)  # so that its statuses and history leave the other's insights
    project.refresh_from_db()
    projects = [project.id, *project.merged.values_list("id", flat=True)]
    Project.objects.filter(id__in=projects).update(blocked=True)
    count = erase_runs(Run.objects.filter(unmerged_project__in=projects))
    with writing():
        for model in (Budget, BudgetAlert, CallCounts, Insight, PatternTotals, Tuning):
            model.objects.filter(project__in=projects).delete()
    pipeline.share_knowledge()
    return count


def erase_person(user: User) -> int:
    """Delete all that a person sent, and their name on insights. The account stays, and may send again."""
    for job in Job.objects.filter(arrival__person=user):
        uploads.discard(job)
    with writing():
        Import.objects.filter(person=user).delete()
        for model in (Assembly, LiveRun, LiveTrip):
            model.objects.filter(person=user).delete()
        Event.objects.filter(by=user).update(by=None)
        for name in {user.username, user.email, user.get_full_name()} - {""}:
            Insight.objects.filter(owner__iexact=name).update(owner="")
            Event.objects.filter(what=Event.What.ASSIGNED, note__iexact=name).delete()
    return erase_runs(Run.objects.filter(person=user))


def with_subagents(runs: QuerySet[Run]) -> list[_Doomed]:
    """List runs and all their subagents, each run before its own."""
    found: dict[int, _Doomed] = {}
    generation = list(map(_Doomed._make, runs.values_list(*_Doomed._fields)))
    while generation:
        found.update({run.id: run for run in generation})
        parents = {(run.key, run.person) for run in generation}
        generation = []
        for keys in batches(list({key for key, _ in parents})):
            rows = Run.objects.filter(parent_key__in=keys).values_list("parent_key", *_Doomed._fields)
            for parent, *values in rows:
                child = _Doomed._make(values)
                if (parent, child.person) in parents and child.id not in found:
                    generation.append(child)
    return list(found.values())


def _forget_files(doomed: Sequence[_Doomed]) -> None:
    """Note these runs as deleted in the accounts of their files, and rename those that held no others.

    Their stamps stay, so sync skips them.
    """
    ids = {run.id for run in doomed}
    for person in {run.person for run in doomed}:
        theirs = [run for run in doomed if run.person == person]
        names = Counter(run.file for run in theirs)
        # A run names only the file that last changed it. Any other copy's account has its key.
        assemblies = Assembly.objects.filter(person=person).values_list("run", "key")
        keys = {run.key for run in theirs} | {key for run, key in assemblies if run in ids}
        rows = Run.objects.filter(person=person).values_list("id", "file")
        in_use = {file for run, file in rows if run not in ids}
        accounts = ImportedFile.objects.filter(arrival__person=person)
        touched = [
            account
            for account, name, first, held in accounts.values_list("id", "name", "first_run", "run_keys")
            if name in names or not keys.isdisjoint(held or [first])
        ]
        for batch in batches(touched):
            with writing():
                for account in accounts.filter(id__in=batch):
                    has_others = _note_deleted(account, keys, names[account.name])
                    if account.name not in in_use and (account.name in names or not has_others):
                        _erase_name(account)
                    account.save(update_fields=["name", "reason", "notes", "run_keys"])
                named = ImportedFile.objects.filter(~Q(name__startswith=ERASED_NAME), arrival=OuterRef("id"))
                arrivals = Import.objects.filter(id__in=accounts.filter(id__in=batch).values("arrival"))
                arrivals.filter(~Exists(named)).update(name=ERASED_NAME, error="", folders=[])


def _note_deleted(account: ImportedFile, keys: set[str], naming_it: int) -> bool:
    """Count the runs with these keys as deleted, and say whether the file has others.

    Where an account does not list its runs, those count that name its file.
    """
    held = account.run_keys if account.run_keys is not None else [account.first_run]
    lost = len(keys.intersection(held))
    if account.run_keys is not None:  # so that none counts twice, if a deletion is asked for again
        account.run_keys = [key for key in held if key not in keys]
    elif account.runs > 1:
        lost = max(lost, naming_it)
    if deleted := min(account.notes.get(DELETED_RUNS, 0) + lost, account.runs):
        account.notes[DELETED_RUNS] = deleted
    return bool(deleted < account.runs)


def _erase_name(account: ImportedFile) -> None:
    if not account.name.startswith(ERASED_NAME):
        erased = Replace("name", Value(account.name), Value(ERASED_NAME))
        Import.objects.filter(id=account.arrival_id).update(name=erased)
        account.name, account.reason = erased_name(account.name), ""
