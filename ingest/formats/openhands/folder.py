"""An OpenHands conversation saved as one file for each event, beside a file of state."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct

from ingest.formats.openhands import SOURCE
from ingest.formats.openhands.accounts import SUBAGENT_ROLES, Accounts, accounts_of, roles_in
from ingest.formats.openhands.events import Event
from ingest.formats.openhands.run import add_events, ending
from ingest.formats.openhands.schemas import event_of
from ingest.formats.shared.companions import document, folders
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, hash_of, string
from ingest.trace import Piece, Run
from ingest.trace.limits import Unreadable

_STATE = "state"
_SUBAGENTS = "subagents"
_INNER_FOLDERS = ("events", "event_cache", "event_service")
_UUID = re.compile(r"[0-9a-f]{32}")
_NUMBERED = re.compile(r"(?:event-)?(\d{1,9})(?:-[\w-]+)?\.json")


class _State(Struct, omit_defaults=True):
    """All that is kept of `base_state.json`, most of which is settings."""

    accounts: Accounts
    model: str | None = None
    status: str | None = None
    cwd: str | None = None
    parent: str | None = None


def is_state(record: Any) -> bool:
    has_status = dig(record, "agent_status") or dig(record, "execution_status")
    return bool(has_status) and isinstance(dig(record, "agent", "llm"), dict)


def is_event_file(file: TraceFile) -> bool:
    """One event in a numbered file, rather than the first line of a log."""
    return len(file.head) == 1 and bool(_NUMBERED.fullmatch(PurePosixPath(file.name).name))


def is_cache(file: TraceFile) -> bool:
    """A classic session keeps each stretch of events a second time, as an array."""
    return PurePosixPath(file.name).parent.name == "event_cache"


@lru_cache(maxsize=16)
def _id_in(home: Path, changed_at: int) -> str | None:
    """The id in the folder's state, else a mark of its first event. `changed_at` only dates the cache."""
    if own := string(document(home / "base_state.json").get("id")):
        return own.replace("-", "")
    paths = [*home.glob("*.json"), *home.glob("events/*.json")]
    numbered = [(int(match[1]), path) for path in paths if (match := _NUMBERED.fullmatch(path.name))]
    first = document(min(numbered)[1]) if numbered else {}
    return hash_of(first.get("id"), first.get("timestamp")) if first else None


def _conversation_id(file: TraceFile) -> str:
    """Name a conversation after its folder, unless that was renamed. Events do not name theirs."""
    parents = PurePosixPath(file.name).parents
    outer = next(parent for parent in parents if parent.name not in _INNER_FOLDERS)
    if _UUID.fullmatch(own := outer.name.replace("-", "")):
        return own
    depth = 2 if parents[0].name in ("events", "event_cache") else 1
    home = next(reversed(list(islice(folders(file), depth))), None)
    if found := home and _id_in(home, home.stat().st_mtime_ns):
        return found
    if not outer.name:
        raise Unreadable("one file of an OpenHands conversation: import its whole folder, or a zip of that")
    return hash_of(str(outer))


def _parent_id(file: TraceFile) -> str | None:
    """Name the conversation in whose folder `subagents` this state lies."""
    above = list(islice(folders(file), 3))
    if len(above) < 3 or above[1].name != _SUBAGENTS:
        return None
    if _UUID.fullmatch(own := above[2].name.replace("-", "")):
        return own
    return _id_in(above[2], above[2].stat().st_mtime_ns)


def _own_roles(record: dict[str, Any], file: TraceFile) -> dict[str, Any]:
    """Give the metrics by role, less the copies of those that a saved subagent has itself."""
    roles, home = roles_in(record.get("stats")), next(folders(file), None)
    if not home or not any(role.startswith(SUBAGENT_ROLES) for role in roles):
        return roles

    def responses(metrics_by_role: dict[str, Any]) -> set[str | None]:
        return {charge.response for charge in accounts_of(metrics_by_role).charges}

    saved = (document(path).get("stats") for path in home.glob(f"{_SUBAGENTS}/*/base_state.json"))
    theirs = {response for stats in saved for response in responses(roles_in(stats))}
    return {
        role: metrics
        for role, metrics in roles.items()
        if not (role.startswith(SUBAGENT_ROLES) and responses({role: metrics}) & theirs)
    }


def state_piece(record: dict[str, Any], file: TraceFile) -> Piece:
    state = _State(
        accounts_of(_own_roles(record, file)),
        string(dig(record, "agent", "llm", "model")),
        ending(record.get("execution_status") or record.get("agent_status")),
        string(dig(record, "workspace", "working_dir")),
        _parent_id(file),
    )
    revision = len(state.accounts.charges) + (0.5 if state.status else 0)
    return Piece(SOURCE.name, _conversation_id(file), _STATE, msgspec.to_builtins(state), revision)


def event_pieces(raws: list[dict[str, Any]], file: TraceFile) -> Iterator[Piece]:
    conversation, named = _conversation_id(file), _NUMBERED.fullmatch(PurePosixPath(file.name).name)
    for position, raw in enumerate(raws, int(named[1]) if named else 0):
        number = raw["id"] if type(raw.get("id")) is int else position
        # Keys sort as text, and give the events their order.
        yield Piece(SOURCE.name, conversation, f"{number:09d}", msgspec.to_builtins(event_of(raw, number)))


def assemble(source_id: str, pieces: list[Piece]) -> Run | None:
    events = [msgspec.convert(piece.data, Event) for piece in pieces if piece.key != _STATE]
    states = (msgspec.convert(piece.data, _State) for piece in pieces if piece.key == _STATE)
    state = next(states, _State(Accounts()))
    run = Run(SOURCE.name, source_id, parent_id=state.parent, cwd=state.cwd, service=SOURCE.name)
    talk = Conversation(run, Counter())
    talk.model = state.model
    add_events(talk, events, state.accounts)
    run.exit_status = run.exit_status or state.status
    return run if run.steps else None
