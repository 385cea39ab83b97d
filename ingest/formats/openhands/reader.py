"""OpenHands: lists of events, the output of its evaluations and its resolver, and saved conversations."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from ingest.formats.openhands import SOURCE, folder
from ingest.formats.openhands.accounts import Accounts, accounts_of, roles_in
from ingest.formats.openhands.events import Event
from ingest.formats.openhands.folder import is_state
from ingest.formats.openhands.run import add_events
from ingest.formats.openhands.schemas import event_of, is_event
from ingest.formats.openhands.sdk import updated
from ingest.formats.shared.benchmarks import grade, repository_of
from ingest.formats.shared.companions import reported_grade
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, hash_of, mapping, mappings, string
from ingest.trace import Piece, Run
from ingest.trace.images import UNKNOWN_IMAGE
from ingest.trace.unknown import with_images_as

# An error's first line says what happened; a stack trace may follow.
_STATUS_CHARACTERS = 200


def _listed(record: Any) -> list[dict[str, Any]]:
    """The events in an array, or in what the web app and the agent server give out."""
    found = mappings(dig(record, "trajectory") or dig(record, "events") or dig(record, "items") or record)
    return found if any(map(is_event, found)) else []


def _is_output(record: Any) -> bool:
    if not isinstance(record, dict) or "history" not in record or "instruction" not in record:
        return False
    return any(name in record for name in ("test_result", "issue", "metrics")) or bool(
        _listed(record["history"])
    )


def _history(record: dict[str, Any]) -> list[dict[str, Any]]:
    """List a record's events. In 2024 each action was paired with its observation."""
    entries = record["history"] if isinstance(record["history"], list) else []
    return [raw for entry in entries for raw in mappings(entry if isinstance(entry, list) else [entry])]


def _mark(events: list[Event], record: dict[str, Any]) -> str:
    """The first prompt and its time, to the microsecond. Where there are no times, all that was said.

    It names stored runs, so it leaves out what release 0.1.0 did not read.
    """
    first = next((event for event in events if event.kind in ("prompt", "brief")), None)
    if first and first.at:
        return hash_of(first.at, with_images_as(UNKNOWN_IMAGE, first.text), record.get("instance_id"))
    events = [replace(e, response_hash=None, tier=None, searches=0, images=[], added=()) for e in events]
    return hash_of(
        events, record.get("instance_id"), record.get("error"), dig(record, "metadata", "start_time")
    )


def _accounts(record: dict[str, Any], raws: list[dict[str, Any]]) -> Accounts:
    if metrics := mapping(record.get("metrics")):
        return accounts_of({"agent": metrics})
    if roles := next((found for raw in reversed(raws) if (found := roles_in(updated(raw, "stats")))), None):
        return accounts_of(roles)
    # Each action carries the totals so far.
    latest = next((raw["llm_metrics"] for raw in reversed(raws) if raw.get("llm_metrics")), None)
    return accounts_of(
        {"agent": {name: dig(latest, name) for name in ("accumulated_cost", "accumulated_token_usage")}}
    )


def _repository(record: dict[str, Any]) -> str | None:
    owner, name = string(dig(record, "issue", "owner")), string(dig(record, "issue", "repo"))
    if owner and name:
        return f"{owner}/{name}"
    return repository_of(record.get("instance_id")) or string(dig(record, "instance", "repo"))


def _grade(record: dict[str, Any], file: TraceFile) -> bool | None:
    given = (
        dig(record, "report", "resolved"),
        dig(record, "test_result", "report", "resolved"),
        dig(record, "test_result", "result"),
        record.get("test_result"),
        record.get("success"),
    )
    own = next((passed for passed in map(grade, given) if passed is not None), None)
    return reported_grade(file, string(record.get("instance_id"))) if own is None else own


def _run(record: dict[str, Any], raws: list[dict[str, Any]], file: TraceFile) -> Run:
    events = [event_of(raw, position) for position, raw in enumerate(raws)]
    settings = mapping(record.get("metadata"))
    run = Run(SOURCE.name, _mark(events, record), repository=_repository(record), passed=_grade(record, file))
    run.service = None if run.repository else string(settings.get("dataset")) or SOURCE.name
    talk = Conversation(run, file.notes)
    talk.model = string(
        dig(settings, "llm_config", "model") or dig(settings, "llm", "model") or settings.get("model_name")
    )
    if not any(event.kind in ("prompt", "brief") for event in events):
        events.insert(0, Event("prompt", "task", text=string(record.get("instruction")) or ""))
    add_events(talk, events, _accounts(record, raws))
    if status := string(record.get("error")) or run.exit_status:
        run.exit_status = status.strip().partition("\n")[0][:_STATUS_CHARACTERS]
    return run


def _records(values: Iterable[Any]) -> Iterator[Any]:
    """Give a file's records. An array of evaluation outputs is opened. One of events is a single record."""
    for value in values:
        yield from value if any(map(_is_output, mappings(value))) else [value]


assemble = folder.assemble


def recognises(file: TraceFile) -> bool:
    return any(
        _is_output(each) or _listed(each) or is_event(each) or is_state(each) for each in _records(file.head)
    )


def read(file: TraceFile) -> Iterator[Run | Piece]:
    loose = []
    for record in _records(file.records()):
        if _is_output(record):
            yield _run(record, _history(record), file)
        elif is_state(record):
            yield folder.state_piece(record, file)
        elif is_event(record):
            loose.append(record)
        elif not (raws := _listed(record)):
            file.notes["unknown records"] += 1
        elif folder.is_cache(file):
            yield from folder.event_pieces(raws, file)
        else:
            yield _run({}, raws, file)
    if loose and folder.is_event_file(file):
        yield from folder.event_pieces(loose, file)
    elif loose and (run := _run({}, loose, file)).steps:
        yield run
    elif loose:
        file.notes["runs with no steps"] += 1
