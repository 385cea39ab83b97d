"""The model calls and the context in a Claude Code log."""

from insights.live.logs.context import Context, Usage
from insights.live.logs.values import Json, count, mapping, moment, record_in, string

_SIDE_CALLS = "model-calls"  # summaries and the like are logged as if by a subagent with this id
_MOST_ASKED = 64  # records: the chains of side calls are short, and few overlap
# Other lines, which hold most of a log's bytes, are not decoded.
_TELLING = (b'"usage"', b'"compact_boundary"', b'"isCompactSummary"', b'"away_summary"', b'"model-calls"')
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
        self.asked: dict[str, str] = {}  # by record, the model of each side call that is under way

    def take(self, line: bytes) -> Calls:
        """Read a line, and give the calls that it tells of. Each line of a response repeats its call."""
        if not any(map(line.__contains__, _TELLING)):
            self.is_open = self.is_open and b'"user"' not in line
            return []
        record = record_in(line)
        if record.get("type") == "progress":  # it may hold a copy of a subagent's record
            record = record | mapping(record, "data", "message") | {"isSidechain": True}
        if record.get("agentId") == _SIDE_CALLS:
            return self._side_call(record)
        if record.get("type") == "assistant":
            return self._response(record)
        self.is_open = self.is_open and record.get("type") != "user"
        if not record.get("isSidechain"):
            self._event(record)
        return []

    def _response(self, record: Json) -> Calls:
        message = mapping(record, "message")
        usage, model = mapping(message, "usage"), string(message.get("model"))
        if model == "<synthetic>" or not usage:
            return []
        call = usage_of(model, moment(record.get("timestamp")), usage)
        name = string(message.get("id")) or string(record.get("uuid"))
        # Some relays give every response one id, and some correct the input's count in the last line.
        if name != self.message or not (self.is_open or call.sent == self.sent):
            self.message, self.key, self.at = name, f"{name} {call.sent}", call.at
        call.at, self.sent, self.is_open = self.at, call.sent, not message.get("stop_reason")
        if not record.get("isSidechain"):
            self.context.called(call)
        return _billed(self.key, call, usage)

    def _side_call(self, record: Json) -> Calls:
        """Follow a chain of records, of which the first names the model and the last has the usage."""
        key, message, came = (
            string(record.get("uuid")),
            mapping(record, "message"),
            mapping(record, "attachment", "came"),
        )
        model = string(mapping(record, "attachment", "sent").get("model"))
        self.asked[key] = model = model or self.asked.get(string(record.get("parentUuid")), "")
        self.asked = dict(list(self.asked.items())[-_MOST_ASKED:])
        if not (usage := mapping(came, "usage") or mapping(message, "usage")):
            return []
        call = usage_of(string(message.get("model")) or model, moment(record.get("timestamp")), usage)
        return _billed(
            string(came.get("requestId") or record.get("requestId") or message.get("id")) or key, call, usage
        )

    def _event(self, record: Json) -> None:
        if record.get("subtype") == "away_summary":  # the call that wrote it read the cache
            self.context.used_at = max(self.context.used_at, moment(record.get("timestamp")))
        elif record.get("subtype") == "compact_boundary":
            self.context.compacted(count(mapping(record, "compactMetadata").get("postTokens")))
        elif record.get("isCompactSummary"):
            summary = len(str(mapping(record, "message").get("content"))) // _CHARACTERS_PER_TOKEN
            stated = self.context.tokens - self.context.prefix() if self.context.is_compacted else 0
            self.context.compacted(max(summary, stated))


def usage_of(model: str, at: float, usage: Json) -> Usage:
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


def _billed(key: str, call: Usage, usage: Json) -> Calls:
    """Give a call and those that are billed with it. Few have any, so the reader is loaded to find them."""
    parts = usage.get("iterations")
    if not isinstance(parts, list) or all(mapping(each).get("type") == "message" for each in parts):
        return [(key, call)]
    from msgspec.structs import astuple

    from ingest.formats.shared.usage import side_calls
    from ingest.trace import ModelCall

    others = [
        (each.key, Usage(each.model or "", call.at, astuple(each.tokens), each.tier or ""))
        for each in side_calls(ModelCall(key, call.model, tier=call.tier or None), usage)
        if each.tokens
    ]
    return [(key, call), *others]
