"""Tell the guard the inbox's recurring errors."""

from collections import defaultdict

import msgspec
from django.conf import settings
from django.db.models import OuterRef, Subquery

from ingest.models import Project
from insights.detectors import base, recurring_error
from insights.live.guard import known_errors
from insights.live.guard.wording import inert
from insights.models import Finding, Insight, Status
from insights.text.phrases import code
from insights.timeline.failures import Fault

KIND = recurring_error.DETECTOR.kind
_UNHEEDED = (Status.MUTED, Status.FALSE_ALARM)
_CALL_LENGTH = 120


def share_known_errors() -> None:
    """Write them to a file, since the hook has no time to open the store."""
    known: known_errors.KnownErrors = defaultdict(dict)
    # All findings of such an insight have the same subject and facts.
    example = Finding.objects.filter(insight=OuterRef("id"), folded=False).order_by("-id").values("data")[:1]
    heeded = Insight.objects.filter(kind=KIND, listed=True).exclude(status__in=_UNHEEDED)
    keys = defaultdict(list)
    for each in Project.objects.filter(retired=False):
        keys[each.merged_into_id or each.id].append(each.key or each.name)
    for project, data in heeded.values_list("project", Subquery(example)):
        try:
            found = msgspec.json.decode(data or "null", type=base.Finding[recurring_error.Facts])
        except msgspec.DecodeError:
            continue  # its findings have just gone, are damaged, or are an older detector's
        if (facts := found.facts).worked:
            # Another program that refuses the same word is another problem.
            program = facts.shape.partition(" ")[0] if facts.fault in (Fault.FLAG, Fault.TASK) else ""
            known[found.subject] |= dict.fromkeys(keys[project], (program, _advice(facts)))
    known_errors.save(str(settings.DATA_FOLDER / "guard"), known)


def _advice(facts: recurring_error.Facts) -> str:
    first = f", after {' and '.join(code(call) for call in facts.first)}" if facts.first else ""
    return inert(
        f"Earlier runs in this project met this failure too. In one, {code(facts.worked, _CALL_LENGTH)} "
        f"then worked{first}."
    )
