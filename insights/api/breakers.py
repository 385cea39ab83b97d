"""A breaker for each run that reports to the API, kept in the database so that all web processes share it."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from ingest.redact import redact_text
from ingest.store import key_of
from insights.accounts.access import Viewer
from insights.live.breaker import Breaker, Observation, dump_state, load_state
from insights.models import LiveRun, LiveTrip
from insights.text.phrases import code, plural
from insights.timeline.similarity import Verdict, embed

IDLE = timedelta(days=1)  # a run that has been silent for this long starts afresh
TRIPS_KEPT = 50  # for each person: more than the page lists


def observe_text(
    sender: Viewer,
    run: str,
    options: Mapping[str, Any],
    text: str,
    tokens: int,
    result: str | None,
    changed: bool,
) -> tuple[Observation, bool]:
    """Feed a text to a run's breaker. Give the verdict, and whether the breaker is now open."""
    # Both are slow, so they are done before the run is locked.
    vector, quotable = embed(text), redact_text(text)
    return _observe(
        sender,
        run,
        options,
        lambda breaker: breaker.observe(quotable, tokens, result, changed=changed),
        code(quotable),
        embedder=lambda _: vector,
    )


def observe_vector(
    sender: Viewer,
    run: str,
    options: Mapping[str, Any],
    vector: list[float],
    tokens: int,
    nearest: float | None,
) -> tuple[Observation, bool]:
    """Feed a vector to a run's breaker. Raises ValueError if its length is not that of those before it."""
    return _observe(
        sender,
        run,
        options,
        lambda breaker: breaker.observe_vector(vector, tokens, nearest),
        "an earlier one",
    )


def reset(sender: Viewer, run: str) -> None:
    """Close a run's breaker and forget what it has seen. Its settings stay."""
    LiveRun.objects.filter(key=_key(sender, run)).update(state=b"")


def _key(sender: Viewer, run: str) -> str:
    return key_of(sender.person, None if sender.person else sender.token, run)


def _observe(
    sender: Viewer,
    run: str,
    options: Mapping[str, Any],
    step: Callable[[Breaker], Observation],
    repeated: str,
    embedder: Callable[[str], Any] | None = None,
) -> tuple[Observation, bool]:
    LiveRun.objects.filter(seen_at__lt=timezone.now() - IDLE).delete()
    with transaction.atomic():
        row, _ = LiveRun.objects.select_for_update().get_or_create(
            key=_key(sender, run), defaults={"person_id": sender.person}
        )
        row.options |= options
        breaker = Breaker(**row.options, embedder=embedder)
        if row.state:
            load_state(breaker, bytes(row.state))
        was_open = breaker.is_open
        seen = step(breaker)
        row.state, row.seen_at = dump_state(breaker), timezone.now()
        row.save()
    if seen.verdict is Verdict.TRIPPED and not was_open:
        _note_trip(sender.person, run, seen, repeated)
    return seen, breaker.is_open


def _note_trip(person: int | None, run: str, seen: Observation, repeated: str) -> None:
    reason = f"{plural(seen.streak, 'step')} in a row much like {repeated}"
    LiveTrip.objects.create(person_id=person, run=redact_text(run), action=str(seen.action), reason=reason)
    older = LiveTrip.objects.filter(person=person).order_by("-id").values_list("id", flat=True)[TRIPS_KEPT:]
    LiveTrip.objects.filter(id__in=list(older)).delete()
