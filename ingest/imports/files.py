"""The account that an import gives of each file."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate

from django.db.models import Q

from ingest.formats.readings import versions_for
from ingest.models import Import, ImportedFile
from ingest.redact import redact_text
from ingest.sources.unpack.streams import CutShort, Damaged
from ingest.sources.walk import File
from ingest.store import key_of, writing
from ingest.store.database import batches

ERASED_NAME = "(deleted)"
DELETED_RUNS = "runs that were deleted here, and stay out"  # the note that counts them, among a file's `runs`
# Archives that could not be unpacked to their end, and the files that they broke off in. Release 0.1.0 gave
# both one reason.
CUT_SHORT = Q(reason__startswith=CutShort.reason) | Q(reason__startswith="cut short or damaged")
DAMAGED = Q(reason__startswith=Damaged.reason)
_ACCOUNT = (
    "stamp",
    "result",
    "reason",
    "format",
    "runs",
    "first_run",
    "run_keys",
    "changed_runs",
    "notes",
    "refused",
    "latest",
    "versions",
)


def skipped(name: str, reason: str, stamp: str = "") -> ImportedFile:
    return ImportedFile(name=name, stamp=stamp, result=ImportedFile.Result.SKIPPED, reason=reason)


def erased_name(name: str) -> str:
    """Give what stands for the name of a file whose runs were all deleted."""
    return f"{ERASED_NAME} {key_of(redact_text(name))[:8]}"


def shown_name(name: str) -> str:
    """Give a file's name, or nothing if it went with its runs."""
    return "" if name.startswith(ERASED_NAME) else name


def lacks(notes: dict[str, int]) -> dict[str, int]:
    """Give a file's notes, but for the count of its deleted runs."""
    return {note: count for note, count in notes.items() if note != DELETED_RUNS}


def forget_outdated(files: Sequence[File]) -> None:
    """Drop the stamps of those files that another version read or skipped, so that they count as new."""
    versions = cache(versions_for)
    for stamps in batches([file.stamp for file in files if file.stamp]):
        rows = ImportedFile.objects.filter(stamp__in=stamps, latest=True)
        outdated = {
            stamp
            for stamp, result, name, then in rows.values_list("stamp", "result", "format", "versions")
            if then != versions(_reader(result, name))
        }
        if outdated:
            with writing():
                ImportedFile.objects.filter(stamp__in=outdated).update(stamp="")


def _reader(result: str, format: str) -> str:
    return "" if result == ImportedFile.Result.SKIPPED else format


def unchanged(files: Sequence[File]) -> dict[str, list[ImportedFile]]:
    """Give, by stamp, new accounts of the files that need not be read again. An archive has several."""
    forget_outdated(files)
    accounts: dict[str, dict[str, ImportedFile]] = {}
    for stamps in batches([file.stamp for file in files if file.stamp]):
        for old in ImportedFile.objects.filter(stamp__in=stamps, latest=True).order_by("id"):
            new = ImportedFile(name=old.name, **{name: getattr(old, name) for name in _ACCOUNT})
            if new.result == ImportedFile.Result.READ:
                new.result, new.changed_runs = ImportedFile.Result.KNOWN, 0
            accounts.setdefault(old.stamp, {})[old.name] = new
    return {stamp: list(by_name.values()) for stamp, by_name in accounts.items()}


def forget_broken(arrival: Import, names: Iterable[str]) -> None:
    """Stop reporting the broken archives of these names, and what was in them, since new copies have come."""
    broken = ImportedFile.objects.filter(CUT_SHORT | DAMAGED, latest=True, arrival__person=arrival.person_id)
    if not (accounts := list(broken.values_list("id", "name"))):
        return
    again = set(map(redact_text, names))
    ids = [id for id, name in accounts if again.intersection(accumulate(name.split("/"), "{}/{}".format))]
    for batch in batches(ids):
        with writing():
            arrival.files.filter(id__in=batch).delete()  # a watched folder has one import for good
            ImportedFile.objects.filter(id__in=batch).update(latest=False)


def record(arrival: Import, accounts: Iterable[ImportedFile]) -> None:
    """Store accounts of files. A later account of a name replaces an earlier one."""
    by_key, versions = {}, cache(versions_for)
    for account in accounts:
        account.arrival = arrival
        account.name, account.reason = redact_text(account.name), redact_text(account.reason)
        account.name_key = key_of(account.name, arrival.person_id)
        account.versions = versions(_reader(account.result, account.format))
        by_key[account.name_key] = account
    for keys in batches(list(by_key)):
        with writing():
            ImportedFile.objects.filter(name_key__in=keys, latest=True).update(latest=False)
            ImportedFile.objects.bulk_create(
                [by_key[key] for key in keys],
                update_conflicts=True,
                unique_fields=["arrival", "name_key"],
                update_fields=_ACCOUNT,
            )


def stamp_members(arrival: Import, names: Sequence[str], stamp: str) -> None:
    """Give the members of an archive that was read its stamp, so that it is not unpacked again."""
    with writing():
        for keys in batches([key_of(redact_text(name), arrival.person_id) for name in names]):
            arrival.files.filter(name_key__in=keys).update(stamp=stamp)
