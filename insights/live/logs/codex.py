"""The model calls and the context in a Codex rollout."""

from insights.live.logs.context import Context, Usage
from insights.live.logs.values import Json, count, mapping, moment, record_in, string

_TELLING = (b'"token_count"', b'"turn_context"', b'"thread_settings"', b'"session_meta"', b'"compacted"')
_TIERS = {"fast": "priority", "priority": "priority", "flex": "flex", "batch": "batch"}


class Log:
    """A rollout being read, from any line on."""

    def __init__(self) -> None:
        self.context = Context()
        self._model = self._tier = self._provider = ""
        self._told: Json = {}

    def take(self, line: bytes) -> list[tuple[str, Usage]]:
        """Read a line, and give the call that it tells of, with a key."""
        if not any(word in line for word in _TELLING):
            return []
        record = record_in(line)
        kind, payload = record.get("type"), mapping(record, "payload")
        if kind == "compacted":
            self.context.compacted(0)
        elif payload.get("type") == "token_count":
            return self._counted(mapping(payload, "info"), moment(record.get("timestamp")))
        elif kind == "session_meta":
            self._provider = string(payload.get("model_provider"))
        elif settings := payload if kind == "turn_context" else mapping(payload, "thread_settings"):
            self._model = string(settings.get("model")) or self._model
            # A thread's settings are written whole, so there a missing tier is the standard one.
            if "service_tier" in settings or settings is not payload:
                self._tier = _TIERS.get(string(settings.get("service_tier")), "")
        return []

    def _counted(self, info: Json, at: float) -> list[tuple[str, Usage]]:
        usage = mapping(info, "last_token_usage")
        told: Json = mapping(info, "total_token_usage") or usage
        if not usage or told == self._told:  # it is told again with each change of the rate limits
            return []
        self._told = told
        read, written = count(usage.get("cached_input_tokens")), count(usage.get("cache_write_input_tokens"))
        uncached = max(count(usage.get("input_tokens")) - read - written, 0)
        tokens = (uncached, read, written, 0, count(usage.get("output_tokens")))
        call = Usage(self._model, at, tokens, self._tier, self._provider)
        self.context.called(call)
        return [(str(told), call)]
