"""Copilot CLI's model calls. One is told by its usage record, and by its message's chunks or a compaction.

These come in either order, and the first gives the call its key.
"""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ingest.formats.copilot_cli.usage import Meter, tokens_of
from ingest.formats.shared.changes import Changes
from ingest.formats.shared.draft import Draft
from ingest.formats.shared.values import count, dig, hash_of, mappings, string
from ingest.trace import ModelCall, Tokens

# The last words of a record's `interactionType` or `initiator`, for a call beside the conversation.
_ASIDE = ("compaction", "sampling", "background")
_HOUR = 3600


@dataclass
class _Told:
    """A call, and what has told of it so far."""

    call: ModelCall
    draft: Draft
    api_id: str | None
    has_record: bool = False
    has_message: bool = False
    chunk: int | None = None  # the index of its latest
    is_over: bool = False  # a prompt or a tool's result has come since

    def may_be(self, api_id: str | None) -> bool:
        return not self.api_id or not api_id or self.api_id == api_id

    def takes(self, draft: Draft, api_id: str | None, chunk: int | None) -> bool:
        """Tell whether a message is of this call. An id is no proof, as some providers repeat theirs."""
        same_id = bool(api_id) and api_id == self.api_id
        if not self.has_message:
            return same_id or (self.may_be(api_id) and not self.is_over)
        if draft is not self.draft:
            return False
        if chunk is not None:
            return self.may_be(api_id) and self.chunk is not None and chunk > self.chunk
        return same_id and not self.is_over


class Calls:
    """The model calls of a session and its subagents."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.branches = Changes("branch")
        self.latest: dict[Draft, _Told] = {}
        self.by_id: dict[str | None, _Told] = {}
        self.records: set[str] = set()
        # Calls for a summary of which only the record, or only the compaction, has come.
        self.summaries: dict[Draft, _Told] = {}
        # Those, and any record that has no message yet, since it need not say what it was for.
        self.by_tokens: dict[tuple[Draft, Tokens], _Told] = {}

    def move_on(self, draft: Draft) -> None:
        """Note that the model has been given something new, so that what follows is another call."""
        if told := self.latest.get(draft):
            told.is_over = True

    def message(self, draft: Draft, new: ModelCall, data: dict[str, Any]) -> str | None:
        """Add a message to its call, which may be the new one. Gives the call's key, if this run has it."""
        api_id = string(data.get("apiCallId"))
        chunk = data["chunkIndex"] if isinstance(data.get("chunkIndex"), int) else None
        likely = self.latest.get(draft), self.by_id.get(api_id)
        told = next((each for each in likely if each and each.takes(draft, api_id, chunk)), None)
        if told is None:
            told = self._add(draft, new, api_id)
            self.meter.expect(draft, new)
        self.latest[draft] = told
        told.has_message, told.chunk, told.is_over = True, chunk, False
        call = told.call
        call.model, call.aside = call.model or new.model, False
        call.searches = max(call.searches, _searches(data.get("serverTools")))
        output = count(data.get("outputTokens"))
        known = call.tokens or Tokens()
        if output > known.output and not known.context:
            call.tokens, call.estimated = Tokens(output=output), True
        return call.key if told.draft is draft else None

    def record(self, draft: Draft, new: ModelCall, usage: dict[str, Any]) -> None:
        """Add a usage record to its call, which may be the new one."""
        tokens, api_id = tokens_of(usage), string(usage.get("apiCallId"))
        if numbered := _accounting_key(usage):
            new.key = numbered
        identity = numbered or (hash_of(api_id, tokens) if api_id else new.key)
        if identity in self.records:
            return
        self.records.add(identity)
        purposes = [string(usage.get(name)) or "" for name in ("interactionType", "initiator")]
        new.aside = new.aside or any(purpose.endswith(_ASIDE) for purpose in purposes)
        for_summary = any(purpose.endswith("compaction") for purpose in purposes)
        if summary := self._summary(draft, tokens, for_summary, recorded=False):
            summary.has_record = True
            return

        told = self._unrecorded(draft, api_id, new.aside) or self._add(draft, new, api_id)
        told.has_record = True
        if not told.has_message:
            self.by_tokens[draft, tokens] = told
            if for_summary:
                self.summaries[draft] = told
        call = told.call
        call.model = string(usage.get("model")) or call.model
        call.provider = _provider(usage)
        if tokens.total:
            call.tokens, call.estimated = _by_lifetime(tokens, usage), False
            self.meter.record(call, tokens, string(dig(usage, "accounting", "sourceSessionId")))

    def compaction(self, draft: Draft, new: ModelCall, usage: dict[str, Any]) -> None:
        """Add the call that wrote a summary, unless its record has."""
        tokens = tokens_of(usage)
        if told := self._summary(draft, tokens, True, recorded=True):
            told.call.aside = True
            draft.unsent.take_back(told.call)
        elif tokens.total:
            new.tokens, new.aside, new.provider = tokens, True, _provider(usage)
            self.summaries[draft] = self.by_tokens[draft, tokens] = self._add(draft, new, None)
            self.meter.compacted(new)

    def _add(self, draft: Draft, call: ModelCall, api_id: str | None) -> _Told:
        told = _Told(draft.call(call), draft, api_id)
        if api_id:
            self.by_id[api_id] = told
        if not call.aside:
            self.latest[draft] = told
            if not draft.run.parent_id:
                self.branches.called(call)
            if (summary := self.summaries.get(draft)) and not summary.has_record:
                del self.summaries[draft]  # its record would have come by now
        return told

    def _unrecorded(self, draft: Draft, api_id: str | None, aside: bool) -> _Told | None:
        """Find the call whose message came before this record."""
        told = self.latest.get(draft)
        if told and not (aside or told.has_record or told.is_over) and told.may_be(api_id):
            return told
        told = self.by_id.get(api_id)
        return told if told and not told.has_record else None

    def _summary(self, draft: Draft, tokens: Tokens, for_summary: bool, recorded: bool) -> _Told | None:
        """Take the call that a compaction and a record both tell: known by its counts, or by its purpose."""
        for told in (self.by_tokens.get((draft, tokens)), self.summaries.get(draft) if for_summary else None):
            if told and told.has_record == recorded and not told.has_message:
                told.has_message = True
                return told
        return None


def _accounting_key(usage: dict[str, Any]) -> str | None:
    """Make a key of the number that a session gave a record, which is the same in every log that has it."""
    session = string(dig(usage, "accounting", "sourceSessionId"))
    number = count(dig(usage, "accounting", "sequence"))
    return (
        hash_of(session, number, string(dig(usage, "accounting", "usageId"))) if session and number else None
    )


def _by_lifetime(tokens: Tokens, usage: dict[str, Any]) -> Tokens:
    if count(usage.get("cacheTtlSeconds")) < _HOUR:
        return tokens
    return replace(tokens, cache_write_5m=0, cache_write_1h=tokens.cache_write)


def _provider(usage: dict[str, Any]) -> str | None:
    if (string(usage.get("byokKind")) or "").startswith("local"):
        return "local"
    return string(usage.get("modelProvider")) or string(dig(usage, "provider", "id"))


def _searches(server_tools: Any) -> int:
    """Count the searches that the provider ran, in OpenAI's shape or Anthropic's."""
    items, blocks = mappings(dig(server_tools, "items")), mappings(dig(server_tools, "rawContentBlocks"))
    return sum(
        item.get("type") == "web_search_call" and dig(item, "action", "type") in (None, "search")
        for item in items
    ) + sum(block.get("type") == "server_tool_use" and block.get("name") == "web_search" for block in blocks)
