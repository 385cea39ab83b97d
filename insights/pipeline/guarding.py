"""Tell the guard what the store knows: the ways out of recurring errors, and each project's tuning."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from django.conf import settings
from django.db.models import OuterRef, Subquery

from ingest.models import Project
from ingest.redact import redact_text
from ingest.store.prices import own_prices
from insights.accounts.access import LOCAL, Viewer
from insights.detectors import base, recurring_error
from insights.live.guard import copies, knowledge
from insights.live.guard.copies import IgnoreRule, Knowledge, KnownError, ProjectKnowledge
from insights.live.guard.kinds import DETECTORS
from insights.live.logs.rates import keep_own
from insights.models import Finding, Insight, Status, Tuning
from insights.text.quoting import impersonal

KIND = recurring_error.DETECTOR.kind
_UNHEEDED = (Status.MUTED, Status.FALSE_ALARM)
_ROOM = copies.MOST_BYTES - 100  # the rest is for what stands around the projects


def share_knowledge() -> None:
    """Write it to a file, and the store's own prices to another: the hook has no time to open the store."""
    folder = settings.DATA_FOLDER / "guard"
    copies.save(folder, knowledge.LOCAL, knowledge_for(LOCAL))
    copies.remove(folder, knowledge.OLD)
    keep_own(settings.DATA_FOLDER, own_prices())


def knowledge_for(viewer: Viewer) -> Knowledge:
    """Gather it. If room runs out, tuning comes first, then the dearest errors, and last the bare projects.

    Those tell the hook which of several projects a name or a folder means.
    """
    projects = _projects(viewer)
    parts: list[tuple[int, list[KnownError]]] = [
        *((project_id, []) for project_id, project in projects.items() if copies.is_tuned(project)),
        *((project_id, [error]) for project_id, error in _errors(viewer) if project_id in projects),
        *((project_id, []) for project_id, project in projects.items() if not copies.is_tuned(project)),
    ]
    sent: set[int] = set()
    room, left_out = _ROOM, 0
    for project_id, errors in parts:
        project = projects[project_id]
        size = sum(map(_size, errors)) + (0 if project_id in sent else _size(project))
        if size > room or len(project["errors"]) + len(errors) > copies.MOST_ERRORS:
            left_out += 1
        else:
            room -= size
            sent.add(project_id)
            project["errors"] += errors
    return Knowledge(projects=[projects[project_id] for project_id in sorted(sent)], left_out=left_out)


def with_way_out(data: str | None) -> base.Finding[recurring_error.Facts] | None:
    """Read a stored finding of a recurring error, if it has a call that worked."""
    try:
        found = msgspec.json.decode(data or "null", type=base.Finding[recurring_error.Facts])
    except msgspec.DecodeError:  # it has just gone, is damaged, or is an older detector's
        return None
    return found if found.facts.worked else None


def _size(value: object) -> int:
    """Count its bytes in a JSON list, with the comma."""
    return len(msgspec.json.encode(value)) + 1


def _projects(viewer: Viewer) -> dict[int, ProjectKnowledge]:
    """Give, by id, the projects that runs count under, as yet with no errors."""
    addresses = defaultdict(list)
    current = viewer.shared(Project.objects.filter(retired=False, blocked=False)).order_by("id")
    for own_id, merged_into, key, name in current.values_list("id", "merged_into", "key", "name"):
        addresses[merged_into or own_id].append(key or name)
    tunings, untuned = Tuning.objects.in_bulk(), Tuning()
    return {each: _project(own, tunings.get(each, untuned)) for each, own in addresses.items()}


def _project(addresses: list[str], tuning: Tuning) -> ProjectKnowledge:
    rules = (rule for rule in tuning.ignore if rule["kind"] in ("", *DETECTORS))
    return ProjectKnowledge(
        addresses=addresses,
        thresholds={kind: own for kind, own in tuning.thresholds.items() if own and kind in DETECTORS},
        ignore=[IgnoreRule(kind=rule["kind"], text=redact_text(rule["text"])) for rule in rules],
        errors=[],
    )


def _errors(viewer: Viewer) -> Iterator[tuple[int, KnownError]]:
    """Give each recurring error that has a way out, with its project's id, the dearest first."""
    # All findings of such an insight have the same subject and facts.
    example = Finding.objects.filter(insight=OuterRef("id"), folded=False).order_by("-id").values("data")[:1]
    heeded = viewer.shared(Insight.objects.filter(kind=KIND, listed=True)).exclude(status__in=_UNHEEDED)
    for project_id, data in heeded.order_by("-worth", "id").values_list("project", Subquery(example)):
        if found := with_way_out(data):
            facts = found.facts
            program = facts.program if facts.program_matters else ""
            worked, *first = map(impersonal, (facts.worked, *facts.first))
            yield (
                project_id,
                KnownError(fingerprint=found.subject, program=program, worked=worked, first=first),
            )
