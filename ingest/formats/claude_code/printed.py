"""What `--output-format stream-json` and the Agent SDK give out.

Messages are printed as they begin, with a placeholder for their output. A turn's result line has the true
sums, which also hold calls that were never printed, such as summaries and a subagent's last.

Where the session's transcript is stored too, that is believed, and these sums are dropped.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import astuple, replace

from ingest.formats.shared.additions import goes_on
from ingest.formats.shared.draft import Draft
from ingest.formats.shared.usage import shares
from ingest.formats.shared.values import as_text, count, dig, hash_of, mapping, mappings, moment, string
from ingest.trace import ModelCall, Tokens

_PAST = "result lines whose sums hold a resumed session's past, which is left to its own logs"
_CALL_MODELS = ("Task", "Agent", "Workflow", "WebSearch", "WebFetch")
_MOST_MODELS = 100  # in one result, which really has a few
_WORD = re.compile(r"[a-z0-9]+")


class _Sums(NamedTuple):
    """What one model used: the buckets of `Tokens`, and searches."""

    input: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    output: int = 0
    searches: int = 0

    @property
    def sent(self) -> Tokens:
        return Tokens(self.input, self.cache_read, self.cache_write_5m, self.cache_write_1h)


_NOTHING = _Sums()


def is_printed(record: dict[str, Any]) -> bool:
    return "session_id" in record and ("parent_tool_use_id" in record or record.get("subtype") == "init")


def as_logged(printed: dict[str, Any]) -> dict[str, Any]:
    """Give a printed record the fields that it has in a transcript."""
    starter = printed.get("parent_tool_use_id")
    agent = starter and (printed.get("agent_id") or starter)
    return printed | {
        "sessionId": printed["session_id"],
        "uuid": printed.get("uuid") or hash_of(printed),
        "isSidechain": agent,
        "agentId": agent,
        "requestId": printed.get("request_id"),
        "isMeta": printed.get("isMeta") or printed.get("isSynthetic"),
    }


class Turns:
    """Puts the printed calls of each turn right when its result comes."""

    def __init__(self) -> None:
        self.calls: dict[str, ModelCall] = {}  # since the last result
        self.of_subagents: set[str] = set()
        self.written: dict[str, int] = defaultdict(int)  # characters, by call
        self.has_others = False  # something in the turn makes calls that are not printed
        self.streaming: dict[str | None, ModelCall] = {}  # the latest call, by agent
        self.so_far: dict[str, _Sums] | None = None
        self.results: set[str] = set()

    def note(self, call: ModelCall, side_calls: Sequence[ModelCall], record: dict[str, Any]) -> None:
        """Take one line of a response."""
        self.calls |= {each.key: each for each in side_calls}
        message = record["message"]
        if call.key not in self.calls:
            call.estimated = bool(call.tokens)
        call.estimated &= not message.get("stop_reason")
        self.calls[call.key] = self.streaming[string(record.get("agentId"))] = call
        self.written[call.key] += len(as_text(message.get("content")))
        blocks = mappings(message.get("content"))
        self.has_others |= any(block.get("name") in _CALL_MODELS for block in blocks)
        if record.get("agentId"):
            self.of_subagents.add(call.key)

    def take_event(self, record: dict[str, Any]) -> None:
        """Take a call's own count, which is printed only with `--include-partial-messages`."""
        agent, event = string(record.get("agentId")), mapping(record.get("event"))
        call, output = self.streaming.get(agent), count(dig(event, "usage", "output_tokens"))
        if event.get("type") == "message_start":
            self.streaming.pop(agent, None)
        elif event.get("type") == "message_delta" and call and call.tokens and output:
            call.tokens, call.estimated = replace(call.tokens, output=output), False

    def end(self, result: dict[str, Any], draft: Draft) -> None:
        """Share a turn's sums among its calls, and add to `draft` a call for what is left of each model's."""
        key = string(result.get("uuid")) or hash_of(result)
        if key in self.results:
            return
        self.results.add(key)
        calls = list(self.calls.values())
        main = [call for call in calls if call.key not in self.of_subagents and not call.aside]
        main_output = dig(result, "usage", "output_tokens")
        self._share(main, count(main_output))
        settled = {call.key for call in main} if main_output else set()

        sums = self._of_this_turn(result, main, draft)
        by_model = _by_model(calls, list(sums))
        at = moment(result.get("written_at")) or max((call.at for call in calls if call.at), default=None)
        for model, whole in sums.items():
            left = _less(whole, _sum(by_model[model]))
            unsettled = [call for call in by_model[model] if call.estimated and call.key not in settled]
            if left.sent.total or (left.output and not unsettled):
                rest = ModelCall(hash_of(key, model), model, at, left.sent, estimated=True, aside=True)
                unsettled.append(draft.call(rest))
                self.written[rest.key] = sum(self.written.values()) // max(len(self.written), 1)
            self._share(unsettled, left.output + _sum(unsettled).output)
            if last := (unsettled or by_model[model])[-1:]:
                last[0].searches += left.searches
        self.calls.clear()
        self.written.clear()
        self.has_others = False

    def _of_this_turn(
        self, result: dict[str, Any], main: Sequence[ModelCall], draft: Draft
    ) -> dict[str, _Sums]:
        """Give each model's sums for one turn. A result's run from the start of the session, or a /clear."""
        before, now = self.so_far, _sums(result.get("modelUsage"))
        self.so_far = now or before
        if own := _sums(result.get("model_usage_since_last_result")):
            return own
        if before is None and self._holds_a_past(now, main):
            draft.notes[_PAST] += 1
            goes_on(main)
            return {}
        if before is None:
            return now
        was_cleared = any(any(_less(sums, now.get(model, _NOTHING))) for model, sums in before.items())
        return now if was_cleared else {m: _less(sums, before.get(m, _NOTHING)) for m, sums in now.items()}

    def _holds_a_past(self, sums: dict[str, _Sums], main: Sequence[ModelCall]) -> bool:
        """Tell whether a first result is a resumed session's. Its past sent about as much as one call."""
        if self.has_others or len(main) < len(self.calls) or not (main and sums):
            return False
        model = _name_for(main[0].model or "", list(sums))
        unexplained = _less(sums[model], _sum(_by_model(main, list(sums))[model]))
        return 2 * unexplained.sent.total > _sum(main[:1]).sent.total

    def _share(self, calls: Sequence[ModelCall], output: int) -> None:
        """Share the output that these calls lack among those whose own is not known, by what they wrote."""
        unsure = [call for call in calls if call.estimated] or [call for call in calls if call.tokens]
        lacking = output - _sum(calls).output
        if unsure and lacking > 0:
            weights = [self.written[call.key] + 1 for call in unsure]
            for call, share in zip(unsure, shares(lacking, weights), strict=True):
                tokens = call.tokens or Tokens()
                call.tokens, call.estimated = replace(tokens, output=tokens.output + share), True


def _sums(by_model: Any) -> dict[str, _Sums]:
    sums: dict[str, _Sums] = {}
    for model, usage in list(mapping(by_model).items())[:_MOST_MODELS]:
        names = ("input", "cacheReadInput", "cacheCreationInput", "cacheCreationEphemeral1hInput", "output")
        sent, read, written, for_an_hour, output = (count(dig(usage, f"{name}Tokens")) for name in names)
        searches = count(dig(usage, "webSearchRequests"))
        if model and (sent or read or written or output):
            sums[model] = _Sums(sent, read, max(written - for_an_hour, 0), for_an_hour, output, searches)
    return sums


def _sum(calls: Sequence[ModelCall]) -> _Sums:
    rows = ((*astuple(call.tokens or Tokens()), call.searches) for call in calls)
    return _Sums._make(map(sum, zip(_NOTHING, *rows, strict=True)))


def _less(whole: _Sums, part: _Sums) -> _Sums:
    """Subtract, down to zero. Older sums do not say how long a write lasts, so writes count together."""
    sent, read, short, long, output, searches = (a - b for a, b in zip(whole, part, strict=True))
    written = short + long
    long = max(min(long, written), 0)
    return _Sums._make(max(each, 0) for each in (sent, read, written - long, long, output, searches))


def _by_model(calls: Sequence[ModelCall], models: Sequence[str]) -> dict[str, list[ModelCall]]:
    """Sort calls under the names in a result, which are those asked for: `sonnet[1m]`, or a cloud's id."""
    names = {model: _name_for(model, models) for model in {call.model or "" for call in calls}}
    found: dict[str, list[ModelCall]] = defaultdict(list)
    for call in calls:
        found[names[call.model or ""]].append(call)
    return found


def _name_for(model: str, models: Sequence[str]) -> str:
    """Find the name that shares most words with a model's."""

    def likeness(name: str) -> tuple[bool, int]:
        return name == model, len(set(_WORD.findall(name)) & set(_WORD.findall(model)))

    return max(models, key=likeness, default="")
