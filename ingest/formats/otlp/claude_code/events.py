"""Cut one of Claude Code's spans or log events down to what a run is built from."""

from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from ingest.formats.otlp import SOURCE
from ingest.formats.otlp.claude_code import PREFIX
from ingest.formats.shared.spans.content import first
from ingest.formats.shared.usage import dollars, tier_of
from ingest.formats.shared.values import count, hash_of, mapping, number, parsed, string
from ingest.trace import Outcome, Piece, Tokens

NAME_PREFIX = "claude_code."
_WITHHELD = "<REDACTED>"
# It says this of every command that fails, whatever the cause.
_NO_CAUSE = "Shell command failed"
# Log events have no id, and several can have one time.
_TELL_APART = (
    *("event.sequence", "event.timestamp", "request_id", "tool_use_id", "tool_name", "tool_parameters"),
    *("input_tokens", "cache_read_tokens", "output_tokens", "duration_ms"),
)
_MAIN_LOOP = ("sdk", "repl_main_thread", "main")


class Sort(StrEnum):
    PROMPT = "prompt"
    CALL = "call"
    REPLY = "reply"
    TOOL = "tool"
    COMPACTION = "compaction"


_SORTS = {
    "interaction": Sort.PROMPT,
    "user_prompt": Sort.PROMPT,
    "llm_request": Sort.CALL,
    "api_request": Sort.CALL,
    "assistant_response": Sort.REPLY,
    "tool": Sort.TOOL,
    "tool.execution": Sort.TOOL,
    "tool.blocked_on_user": Sort.TOOL,
    "tool_decision": Sort.TOOL,
    "tool_result": Sort.TOOL,
    "compaction": Sort.COMPACTION,
}


class Event(Struct, omit_defaults=True):
    """What one span or log event says. Several may tell of one call, and each leaves out what it lacks."""

    sort: Sort
    key: str
    start: float | None = None
    end: float | None = None
    span: str | None = None  # its own or, for a part of a tool call, the whole's. A log event has none
    id: str | None = None  # of a request or a tool call; for a prompt, of its trace
    request: str | None = None  # that a reply or a tool call came from
    aside: bool | None = None  # it is a subagent's, or made beside the conversation
    repository: str | None = None
    text: str | None = None
    length: int | None = None  # of a prompt, also one that was withheld
    is_command: bool | None = None  # a prompt that works the program
    model: str | None = None
    tokens: Tokens | None = None
    cost: float | None = None
    tier: str | None = None
    skill: str | None = None
    tool: str | None = None
    arguments: Any = None
    result: str | None = None
    outcome: Outcome | None = None


class Record(Struct):
    """A span or a log event as it came, with its resource's attributes among its own."""

    name: str
    attributes: dict[str, Any]
    start: float | None
    end: float | None
    trace: str | None = None
    span: str | None = None
    parent: str | None = None


def shared(resource: dict[str, Any]) -> dict[str, Any]:
    """Pick the attributes of a resource that hold for each of its records."""
    return {name: resource[name] for name in ("session.id", "vcs.repository.url.full") if name in resource}


def piece_of(record: Record) -> Piece | None:
    """Give a record as a piece of its session, or None if it tells nothing of the conversation."""
    name, fields = record.name.removeprefix(NAME_PREFIX), record.attributes
    if name not in _SORTS:
        return None
    key = record.span or hash_of(name, record.end, [fields.get(each) for each in _TELL_APART])
    event = Event(_SORTS[name], key, record.start, record.end, record.parent if "." in name else record.span)
    if record.end and not record.span:
        event.start = record.end - count(fields.get("duration_ms")) / 1000
    event.repository = string(fields.get("vcs.repository.url.full"))
    source = string(first(fields, "query_source", "query_source_safe"))
    if fields.get("agent_id") or source:
        event.aside = bool(fields.get("agent_id")) or not (source or "").startswith(_MAIN_LOOP)
    if not _fill(event, name, record):
        return None
    session = string(fields.get("session.id")) or record.trace or string(fields.get("prompt.id"))
    return Piece(
        SOURCE.name,
        PREFIX + (session or hash_of(fields.get("user.id"), (record.end or 0) // 86400)),
        key,
        msgspec.to_builtins(event),
        record.end or 0,
        (SOURCE.name, record.trace) if record.span and record.trace else None,
    )


def _fill(event: Event, name: str, record: Record) -> bool:
    """Add what is particular to its sort. Gives False for what did not happen or tells nothing."""
    fields = record.attributes
    failed = fields.get("success") in (False, "false")
    match event.sort:
        case Sort.PROMPT:
            event.id, event.text = record.trace, _told(first(fields, "user_prompt", "prompt", "prompt_text"))
            length = count(first(fields, "user_prompt_length", "prompt_length"))
            event.length = length or len(event.text or "")
            event.is_command = fields.get("command_source") == "builtin" or None
        case Sort.CALL:
            event.id, event.tokens = string(fields.get("request_id")), _tokens(fields)
            event.model = string(first(fields, "model", "gen_ai.request.model"))
            event.tier, event.skill = tier_of(fields.get("speed")), string(fields.get("skill.name"))
            # For another maker's model, its dollars are those of its own default model.
            event.cost = dollars(fields.get("cost_usd")) if "claude" in (event.model or "") else None
            return not failed or bool(event.tokens and event.tokens.total)
        case Sort.REPLY:
            event.request, event.text = string(fields.get("request_id")), _told(fields.get("response"))
            return bool(event.text and not event.aside)
        case Sort.TOOL:
            _fill_tool(event, fields, failed)
            return name != "tool_decision" or event.outcome is Outcome.DECLINED
        case Sort.COMPACTION:
            return not failed and not event.aside
    return True


def _fill_tool(event: Event, fields: dict[str, Any], failed: bool) -> None:
    details = fields | mapping(parsed(fields.get("tool_parameters")))
    event.id, event.request = string(fields.get("tool_use_id")), string(fields.get("request_id"))
    event.tool = string(fields.get("tool_name"))
    if event.tool == "mcp_tool" and string(details.get("mcp_tool_name")):
        event.tool = f"mcp__{details.get('mcp_server_name')}__{details['mcp_tool_name']}"
    named = {"command": _told(details.get("full_command")), "file_path": _told(details.get("file_path"))}
    known = {name: value for name, value in named.items() if value}
    event.arguments = mapping(parsed(fields.get("tool_input"))) or known or None
    event.result = _told(first(fields, "output", "content", "error"))
    if event.result == _NO_CAUSE:
        event.result = None
    if "reject" in (fields.get("decision"), fields.get("decision_type")):
        event.outcome = Outcome.DECLINED
    elif "success" in fields:
        event.outcome = Outcome.ERROR if failed else Outcome.OK


def _told(value: Any) -> str | None:
    return None if value == _WITHHELD else string(value)


def _tokens(fields: dict[str, Any]) -> Tokens | None:
    if number(first(fields, "input_tokens", "output_tokens")) is None:
        return None
    written = count(fields.get("cache_creation_tokens"))
    for_an_hour = written if fields.get("cache_ttl") == "1h" else 0
    for_an_hour = min(written, count(fields.get("cache_creation_1h_tokens", for_an_hour)))
    return Tokens(
        input=count(fields.get("input_tokens")),
        cache_read=count(fields.get("cache_read_tokens")),
        cache_write_5m=written - for_an_hour,
        cache_write_1h=for_an_hour,
        output=count(fields.get("output_tokens")),
    )
