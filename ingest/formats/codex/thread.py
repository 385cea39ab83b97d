"""One Codex thread's own history, as steps and model calls."""

from collections import Counter
from typing import Any

from ingest.formats.codex.context import add_kept
from ingest.formats.codex.endings import ENDINGS
from ingest.formats.codex.prompts import Prompts
from ingest.formats.codex.responses import Responses
from ingest.formats.codex.tools import Tools
from ingest.formats.shared.additions import definitions
from ingest.formats.shared.draft import UNKNOWN_RECORD, Draft, text_of
from ingest.formats.shared.values import dig, hash_of, mapping, moment, parsed, string
from ingest.trace import Author, Kind, ModelCall, Run, Setting, Step

# These hold settings, or what only Codex's interface shows.
_UNUSED_RECORDS = (
    *("world_state", "inter_agent_communication_metadata", "retained_context"),
    *("security_risk_score", "realtime_item"),
)
# A compaction is taken from its `compacted` record.
_UNUSED_ITEMS = (
    *("ghost_snapshot", "configuration_update"),
    *("compaction", "compaction_summary", "compaction_trigger", "context_compaction"),
)
_FREE_WEB_ACTIONS = ("open_page", "find_in_page")  # only a search is billed


class Thread:
    def __init__(self, run: Run, notes: Counter[str], provider: str | None, author: Author) -> None:
        self.draft = Draft(run, notes)
        self.tools = Tools(self.draft)
        self.prompts = Prompts(self.draft, author, self._key)
        self.responses = Responses(self.draft, provider, self._key)
        self.at: float | None = None
        self.keys: dict[str, int] = {}

    def take(self, record: dict[str, Any], kind: str, payload: dict[str, Any]) -> None:
        self.at = moment(record.get("timestamp"))
        if kind == "response_item":
            self.item(payload)
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "turn_context":
            self.responses.configure(kind, payload)
            self.draft.run.cwd = self.draft.run.cwd or string(payload.get("cwd"))
        elif kind == "compacted":
            summary = text_of(payload.get("message"))
            self.responses.compacted(string(payload.get("compaction_response_id")))
            self.draft.add(Step(self._key("compaction"), Kind.COMPACTION, self.at, text=summary))
            add_kept(self.draft.unsent, payload)
        elif kind == "dynamic_tools_updated":
            self.draft.unsent.set_sizes(definitions(payload.get("dynamic_tools")))
            self.responses.settings.touch(Setting.TOOLS)
        elif kind == "token_usage_record":
            self.confirm_prompt()
            self.responses.usage_record(payload, self.at)
        elif kind == "inter_agent_communication":
            self._from_agent(kind, payload)
        elif kind not in _UNUSED_RECORDS:
            self.draft.notes[UNKNOWN_RECORD] += 1

    def item(self, item: dict[str, Any]) -> None:
        kind = string(item.get("type")) or ""
        if kind == "message":
            self._message(item)
        elif kind == "agent_message":
            self._from_agent(kind, item)
        elif kind == "additional_tools":
            self.draft.unsent.set_sizes(definitions(item.get("tools")))
        elif kind == "reasoning":
            self._say(Kind.THOUGHT, text_of(item.get("summary")) or text_of(item.get("content")))
        elif kind.endswith("_call"):
            key = string(item.get("call_id")) or self._key("tool")
            if key not in self.draft.steps:
                response = self._response()
                self.tools.call(Step(key, Kind.TOOL, self.at, response.key), item)
                if kind == "web_search_call" and item.get("status") != "failed":
                    response.searches += dig(item, "action", "type") not in _FREE_WEB_ACTIONS
        elif kind.endswith("_output") and item.get("name") and not item.get("call_id"):
            if self.prompts.unasked(text_of(item.get("output")), self.at):
                self.responses.prompted()
        elif kind.endswith("_output"):
            self.responses.close()
            if step := self.draft.answered(item.get("call_id")):
                self.tools.result(step, self.at, item)
        elif kind not in _UNUSED_ITEMS:
            self.draft.notes[UNKNOWN_RECORD] += 1

    def confirm_prompt(self) -> None:
        if self.prompts.confirm():
            self.responses.prompted()

    def _key(self, label: str) -> str:
        """Make a key for a line.

        Lines have no ids. Their times keep apart the files of a thread that was reverted.
        """
        name = f"{label}:{self.at or ''}"
        number = self.keys[name] = self.keys.get(name, 0) + 1
        return hash_of(name, number)

    def _event(self, event: dict[str, Any]) -> None:
        if event.get("type") == "item_completed":
            event = mapping(event.get("item"))
        kind = string(event.get("type"))
        if kind == "token_count":
            if tokens := self.responses.new_usage(mapping(event.get("info"))):
                self.confirm_prompt()
                self.responses.usage_event(tokens, self.at)
        elif kind in ("user_message", "UserMessage"):
            if self.prompts.event(kind, event, self.at):
                self.responses.prompted()
        elif kind in ENDINGS:
            self.tools.ended(event)
        elif kind == "task_started":
            self.responses.turn_started()
        elif kind == "error":
            self._failed(event)
        elif kind in ("task_complete", "turn_complete"):
            self._failed(mapping(event.get("error")))
        elif kind == "thread_name_updated":
            self.draft.run.title = string(event.get("thread_name"))
        elif kind == "thread_settings_applied":
            self.responses.configure(kind, event)
        elif kind == "collab_agent_spawn_end":
            self.tools.spawned(event.get("call_id"), event.get("new_thread_id"))
        elif kind in ("sub_agent_activity", "SubAgentActivity") and event.get("kind") == "started":
            self.tools.spawned(event.get("event_id", event.get("id")), event.get("agent_thread_id"))
        elif kind == "CollabAgentToolCall" and event.get("tool") == "spawn_agent":
            receivers = event.get("receiver_thread_ids")
            self.tools.spawned(
                event.get("id"), receivers[0] if receivers and isinstance(receivers, list) else None
            )

    def _failed(self, error: dict[str, Any]) -> None:
        """Note the error with which a turn broke off. The turn's end may tell it a second time."""
        text, steps = (string(error.get("message")) or "").strip(), self.draft.run.steps
        if text and not (steps and steps[-1].text == text):
            self.confirm_prompt()
            self.draft.prompt(self._key("error"), self.at, text, Author.HARNESS)

    def _message(self, item: dict[str, Any]) -> None:
        if item.get("role") != "assistant":
            self.prompts.item(item.get("role"), item.get("content"), self.at)
            return
        text = text_of(item.get("content"))
        # Before it had a record of its own, another agent's message was written as a reply in JSON.
        if text.startswith('{"author":') and {"recipient", "trigger_turn"} <= mapping(parsed(text)).keys():
            self._from_agent("message", parsed(text))
        else:
            self._say(Kind.REPLY, text)

    def _from_agent(self, kind: str, record: dict[str, Any]) -> None:
        self.prompts.from_agent(kind, record, self.at)
        self.responses.prompted()

    def _say(self, kind: Kind, text: str) -> None:
        self.draft.say(self._key(kind), kind, self.at, self._response().key, text)

    def _response(self) -> ModelCall:
        self.confirm_prompt()
        return self.responses.current(self.at)
