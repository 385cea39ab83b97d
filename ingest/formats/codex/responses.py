"""One thread's model calls. Codex marks no response's start, and logs its usage separately."""

from collections.abc import Callable
from typing import Any

from ingest.formats.shared.changes import Changes
from ingest.formats.shared.draft import Draft
from ingest.formats.shared.request_changes import Settings
from ingest.formats.shared.usage import tier_of
from ingest.formats.shared.values import count, dig, hash_of, mapping, string
from ingest.trace import ModelCall, Setting, Tokens


class Responses:
    def __init__(self, draft: Draft, provider: str | None, key: Callable[[str], str]) -> None:
        self._draft, self._key = draft, key
        self.branches = Changes("branch", draft.run.branch)
        self.settings = Settings()
        self._provider = provider
        self._model: str | None = None
        self._tier: str | None = None
        # The response that takes the next item, and the one that takes the next usage.
        self._open: ModelCall | None = None
        self._uncounted: ModelCall | None = None
        # Versions that mark no turns can write a response's usage before its items.
        self._marks_turns = False
        self.is_early_version = False  # which does so even if it marks them
        self._running_total: Any = None
        # A turn's usage may be told twice: by events, and by records, which are better.
        self._told_by_events: dict[Tokens, list[ModelCall]] = {}
        self._has_usage_records = False
        self._by_id: dict[str, ModelCall] = {}
        self._compactions: set[str] = set()  # the ids of the responses that wrote a summary

    def configure(self, kind: str, payload: dict[str, Any]) -> None:
        """Take the model, provider, effort and tier of later calls from any record that sets them."""
        settings = payload if kind == "turn_context" else mapping(payload.get("thread_settings"))
        self._model = string(settings.get("model")) or self._model
        self._provider = string(settings.get("model_provider_id")) or self._provider
        self.settings.set(Setting.EFFORT, string(settings.get("effort") or settings.get("reasoning_effort")))
        # A thread's settings are written whole, so there a missing tier is the standard one.
        if "service_tier" in settings or (settings and settings is not payload):
            self._tier = _tier(settings.get("service_tier"))

    def inherit(self, kind: str, payload: dict[str, Any]) -> None:
        """Take the settings and the running total from copied history, and nothing else."""
        self.configure(kind, payload)
        self._running_total = dig(payload, "info", "total_token_usage") or self._running_total

    def current(self, at: float | None) -> ModelCall:
        if self._open is None:
            self._open = self._uncounted = self._new_call(at)
        return self._open

    def close(self) -> None:
        self._open = None

    def prompted(self) -> None:
        self._open = None
        if not self._marks_turns:
            self._uncounted = None

    def turn_started(self) -> None:
        self._marks_turns, self._has_usage_records = not self.is_early_version, False
        self._open = self._uncounted = None
        self._told_by_events.clear()

    def compacted(self, response_id: str | None) -> None:
        self._open = None
        if response_id:
            self._compactions.add(response_id)
            if call := self._by_id.get(response_id):
                self._set_aside(call)

    def new_usage(self, info: dict[str, Any]) -> Tokens | None:
        """Give the usage that an event tells, unless it has been told already."""
        total, tokens = info.get("total_token_usage"), _tokens(info.get("last_token_usage"))
        repeated = total is not None and total == self._running_total
        self._running_total = total or self._running_total
        return tokens if tokens.total and not repeated and not self._has_usage_records else None

    def usage_event(self, tokens: Tokens, at: float | None) -> None:
        self._told_by_events.setdefault(tokens, []).append(self._count(tokens, at))

    def usage_record(self, record: dict[str, Any], at: float | None) -> None:
        response_id = string(record.get("response_id")) or hash_of(record)
        tokens = _tokens(record.get("usage"))
        if response_id in self._by_id or not tokens.total:
            return
        self._has_usage_records = True
        told = self._told_by_events.get(tokens)
        call = self._by_id[response_id] = told.pop() if told else self._count(tokens, at)
        if response_id in self._compactions:
            self._set_aside(call)

    def _set_aside(self, call: ModelCall) -> None:
        call.aside = True
        self._draft.unsent.take_back(call)

    def _new_call(self, at: float | None) -> ModelCall:
        call = ModelCall(self._key("call"), self._model, at, provider=self._provider, tier=self._tier)
        self.branches.called(call)
        self.settings.called(call)
        return self._draft.call(call)

    def _count(self, tokens: Tokens, at: float | None) -> ModelCall:
        call = self._uncounted or self._new_call(at)
        call.tokens = tokens
        self._open = None if self._uncounted or self._marks_turns else call
        self._uncounted = None
        return call


def _tier(name: Any) -> str | None:
    """Codex's "fast" is the API's priority tier."""
    return tier_of("priority" if name == "fast" else name)


def _tokens(value: Any) -> Tokens:
    """Split usage into buckets. Codex's input includes what was cached."""
    usage = mapping(value)
    read, written = count(usage.get("cached_input_tokens")), count(usage.get("cache_write_input_tokens"))
    fresh = max(count(usage.get("input_tokens")) - read - written, 0)
    return Tokens(fresh, read, written, output=count(usage.get("output_tokens")))
