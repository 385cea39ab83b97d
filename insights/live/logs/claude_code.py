"""The model calls and the context in a Claude Code log."""

from insights.live.logs.context import Context, Usage
from insights.live.logs.values import Json, count, mapping, moment, record_in, string

_TIERS = ("fast", "priority", "flex", "batch")
_CHARACTERS_PER_TOKEN = 4  # of a summary, which is prose

Calls = list[tuple[str, Usage]]  # each with a key that all its copies share, in any file


class Log:
    """A log being read, from any line on. Its fields but `context` are plain JSON values."""

    def __init__(self) -> None:
        self.context = Context()
        # Of the latest response: its id, key and time, what it sent, and whether it may still be streaming.
        self.message = self.key = ""
        self.at, self.sent, self.is_open = 0.0, 0, False
        self.agents: list[str] = []  # the ids of the subagents that have answered

    def take(self, line: bytes) -> Calls:
        """Read a line, and give the calls that it tells of. Each line of a response repeats its call."""
        if b'"usage"' not in line and b'"compact_boundary"' not in line and b'"isCompactSummary"' not in line:
            self.is_open = self.is_open and b'"user"' not in line
            return []
        record = record_in(line)
        if record.get("type") == "progress":  # it may hold a copy of a subagent's record
            record = record | mapping(record, "data", "message") | {"isSidechain": True}
        if record.get("type") == "assistant":
            return self._response(record)
        if agent := string(mapping(record, "toolUseResult").get("agentId")):
            self.agents.append(agent)
        if not record.get("isSidechain"):
            self._compaction(record)
        return []

    def _response(self, record: Json) -> Calls:
        message = mapping(record, "message")
        usage, model = mapping(message, "usage"), string(message.get("model"))
        if model == "<synthetic>" or not usage:
            return []
        call = _usage(model, moment(record.get("timestamp")), usage)
        name = string(message.get("id")) or string(record.get("uuid"))
        # Some relays give every response one id, and some correct the input's count in the last line.
        if name != self.message or not (self.is_open or call.sent == self.sent):
            self.message, self.key, self.at = name, f"{name} {call.sent}", call.at
        call.at, self.sent, self.is_open = self.at, call.sent, not message.get("stop_reason")
        if not record.get("isSidechain"):
            self.context.called(call)
        return [(self.key, call), *((f"{self.key} {n}", each) for n, each in enumerate(_beside(call, usage)))]

    def _compaction(self, record: Json) -> None:
        if record.get("subtype") == "compact_boundary":
            self.context.compacted(count(mapping(record, "compactMetadata").get("postTokens")))
        elif record.get("isCompactSummary"):
            summary = len(str(mapping(record, "message").get("content"))) // _CHARACTERS_PER_TOKEN
            stated = self.context.tokens - self.context.prefix() if self.context.is_compacted else 0
            self.context.compacted(max(summary, stated))


def _usage(model: str, at: float, usage: Json) -> Usage:
    split = mapping(usage, "cache_creation")
    for_an_hour = count(split.get("ephemeral_1h_input_tokens"))
    written = count(usage.get("cache_creation_input_tokens"))
    tokens = (
        count(usage.get("input_tokens")),
        count(usage.get("cache_read_input_tokens")),
        max(written - for_an_hour, count(split.get("ephemeral_5m_input_tokens"))),
        for_an_hour,
        count(usage.get("output_tokens")),
    )
    named = (string(usage.get(name)).lower() for name in ("speed", "service_tier"))
    tier = next((name for name in named if name in _TIERS), "")
    searches = count(mapping(usage, "server_tool_use").get("web_search_requests"))
    return Usage(model, at, tokens, tier, searches=searches)


def _beside(call: Usage, usage: Json) -> list[Usage]:
    """Give the calls that are billed with one. Few have any, so the reader is loaded to find them."""
    parts = usage.get("iterations")
    if not isinstance(parts, list) or all(mapping(each).get("type") == "message" for each in parts):
        return []
    from msgspec.structs import astuple

    from ingest.formats.shared.usage import side_calls
    from ingest.trace import ModelCall

    return [
        Usage(each.model or "", call.at, astuple(each.tokens), each.tier or "")
        for each in side_calls(ModelCall("", call.model, tier=call.tier or None), usage)
        if each.tokens
    ]
