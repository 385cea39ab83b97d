"""Keep an insight's id when redaction changes its subject, of which the id is a hash."""

from collections.abc import Iterable, Sequence

import msgspec

from ingest.store.database import execute
from insights.models import Alias, Finding, Insight

# Put into the data of a finding whose text was redacted again. It goes when the finding is made anew.
_FLAG = "was_redacted"
_FLAGGED = f'"{_FLAG}":true}}'


def resolved(fingerprint: str) -> str:
    """Give the id of the insight that findings with this fingerprint belong to."""
    found = execute("SELECT insight_id FROM insights_alias WHERE fingerprint = %s", fingerprint)
    return found[0][0] if found else fingerprint


def flag(row: Finding) -> None:
    """Note that a finding's text, or that of its steps, was redacted again."""
    row.data = msgspec.json.encode(msgspec.json.decode(row.data) | {_FLAG: True}).decode()
    row.save(update_fields=["data"])


def keep_ids(old: Iterable[tuple[int, str, str, list[int], str]], new: Sequence[Finding]) -> None:
    """File new findings under the insights of the redacted ones that they replace. Call it while `writing`.

    `old` has each stored finding's run, insight, kind, steps and data. A subject can hold a hash of its text,
    so only the detector can tell what it becomes.
    """
    flagged = {
        (run, kind, step): insight
        for run, insight, kind, steps, data in old
        if data.endswith(_FLAGGED)
        for step in steps
    }
    for each in new if flagged else ():
        if former := flagged.get((each.run_id, each.insight.kind, each.step)):
            add(each.insight_id, former)
    for each in new if flagged else ():
        each.insight_id = resolved(each.insight_id)


def add(fingerprint: str, insight: str) -> None:
    """Have findings with this fingerprint go to that insight, unless they have one of their own."""
    if not Insight.objects.filter(id=fingerprint).exists():
        Alias.objects.get_or_create(fingerprint=fingerprint, defaults={"insight_id": insight})
