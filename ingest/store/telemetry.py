"""Count once the calls that a session's telemetry and its logs both tell.

A log says more, so it keeps them. What only the telemetry has becomes a run under the log's.

Within a session, a call is known by its request id, or else by its input. A fork's log does not stand in for
its original's.
"""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F, Q
from msgspec.structs import replace

from ingest import models
from ingest.formats.otlp import SOURCE, claude_code
from ingest.store.database import execute, key_of
from ingest.store.load import load_calls
from ingest.store.totals import reprice
from ingest.trace import ModelCall, Run
from ingest.trace.twins import traits_of, twins

_REST_TITLE = "Calls that only the session's telemetry has"
# A request starts before its response is logged, and the two accounts stamp a prompt a moment apart.
_SLACK_SECONDS = 1


class Output(NamedTuple):
    """The output of a logged call, by its telemetry."""

    run: int
    call: str
    tokens: int


class Untold(NamedTuple):
    """What telemetry adds to the stored logs."""

    run: Run | None
    log: models.Run | None = None  # the first of those logs
    outputs: Sequence[Output] = ()  # where a log's own count stopped short


def session_of(assembly: models.Assembly) -> str | None:
    """Give the id of the session that these pieces are the telemetry of, if they are."""
    is_telemetry = assembly.format == SOURCE.name and assembly.source_id.startswith(claude_code.PREFIX)
    return assembly.source_id.removeprefix(claude_code.PREFIX) if is_telemetry else None


def note_log(run: Run) -> None:
    """Have a session's telemetry compared again, since this log of it has changed."""
    if run.agent == claude_code.AGENT and run.global_keys:
        key = key_of(SOURCE.name, claude_code.PREFIX + (run.parent_id or run.source_id))
        execute("UPDATE ingest_assembly SET stale = %s, revision = revision + 1 WHERE key = %s", True, key)


def untold(run: Run, session: str, person: int | None) -> Untold:
    """Take from a session's telemetry what its logs tell.

    A team often sends telemetry with one token, so the logs may be anybody's. Another person's count only if
    they have one of its calls, whose ids and counts a stranger cannot know.
    """
    key = key_of(run.agent, session)
    family = models.Run.objects.filter(Q(key=key) | Q(parent_key=key), global_keys=True)
    logged = [(row, call) for row in family.order_by("parent_key", "id") for call in load_calls(row.id)]
    if not logged:
        return Untold(run)
    twin_of = twins([traits_of(call) for call in run.calls], [traits_of(call) for _, call in logged])
    matched = {logged[position][0] for position in twin_of.values()}
    logs = list({row: None for row, _ in logged if row in matched or row.person_id == person})
    if not logs:
        return Untold(run)

    end = max((row.ended_at.timestamp() + _SLACK_SECONDS for row in logs if row.ended_at), default=0)
    taken = set(twin_of.values())
    unshown = [call for n, (row, call) in enumerate(logged) if row in matched and n not in taken]
    calls = _not_summed([call for n, call in enumerate(run.calls) if n not in twin_of], unshown)
    keys = {call.key for call in calls}
    steps = [step for step in run.steps if (step.call in keys if step.call else (step.at or 0) > end)]
    rest = replace(run, steps=steps, calls=calls, parent_id=session, title=_REST_TITLE, repository=None)
    rest.service = logs[0].project.short_name
    pairs = ((*logged[twin], run.calls[position]) for position, twin in twin_of.items())
    outputs = [
        Output(row.id, call.key, _output(told))
        for row, call, told in pairs
        if row.person_id == person and call.tokens and not call.estimated and _output(told) > _output(call)
    ]
    return Untold(rest if calls else None, logs[0], outputs)


def _not_summed(calls: Sequence[ModelCall], logged: Sequence[ModelCall]) -> list[ModelCall]:
    """Leave out the calls that fit into the sums which printed output has for those it does not show."""
    summed = sum(call.tokens.context for call in logged if call.is_sum and call.tokens)
    kept = []
    for call in calls:
        if call.tokens and 0 < call.tokens.context <= summed:
            summed -= call.tokens.context
        else:
            kept.append(call)
    return kept


def _output(call: ModelCall) -> int:
    return call.tokens.output if call.tokens else 0


def finish_counts(outputs: Sequence[Output]) -> None:
    """Give logged calls their whole output. Call it while `writing`."""
    for run, call, tokens in outputs:
        models.ModelCall.objects.filter(run=run, key=call).update(output=tokens)
    for run in {output.run for output in outputs}:
        reprice(run)
        models.Run.objects.filter(id=run).update(revision=F("revision") + 1)
