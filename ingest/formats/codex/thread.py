"""One Codex thread's own history, as steps and model calls."""

from collections import Counter
from typing import Any

from ingest.formats.codex.tools import Tools
from ingest.formats.shared.draft import UNKNOWN_RECORD, Draft, element, text_of
from ingest.formats.shared.values import count, dig, hash_of, mapping, mappings, moment, string
from ingest.trace import Author, Kind, ModelCall, Run, Step, Tokens

_NOTICES = ("<turn_aborted>", "<subagent_notification>", "<user_shell_command>", "<skill>")
_CONTEXT = (
    "<environment_context>",
    "# AGENTS.md instructions",
    "<recommended_plugins>",
    "<user_instructions>",
)
_IDE_TEMPLATES = ("# Context from my IDE setup:", "# Files mentioned")
_REQUEST = "## My request for Codex:"
_PLAN_APPROVED = "Implement the plan."
_ENDINGS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
_UNUSED_ITEMS = ("ghost_snapshot", "compaction", "compaction_summary")


class Thread:
    def __init__(self, run: Run, notes: Counter[str], provider: str | None, author: Author) -> None:
        self.draft = Draft(run, notes)
        self.tools = Tools(self.draft)
        self.provider = provider
        self.author = author
        self.model: str | None = None
        self.at: float | None = None
        self.keys: Counter[str] = Counter()
        # The response that takes the next item, and the one that takes the next usage.
        self.open: ModelCall | None = None
        self.uncounted: ModelCall | None = None
        # Versions that mark no turns can write a response's usage before its items.
        self.marks_turns = False
        self.running_total: Any = None
        # A turn's usage may be told twice: by events, and by records, which are better.
        self.told_by_events: Counter[Tokens] = Counter()
        self.has_usage_records = False
        self.response_ids: set[str] = set()
        # A user item is also how text is injected, so it is a prompt only where no event tells them.
        self.prompt_event: str | None = None
        self.unconfirmed: tuple[str, float | None, str] | None = None

    def take(self, record: dict[str, Any], kind: str, payload: dict[str, Any]) -> None:
        self.at = moment(record.get("timestamp"))
        if kind == "response_item":
            self.item(payload)
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "turn_context":
            self.model = string(payload.get("model")) or self.model
            self.draft.run.cwd = self.draft.run.cwd or string(payload.get("cwd"))
        elif kind == "compacted":
            summary = text_of(payload.get("message"))
            self.draft.add(Step(self._key("compaction"), Kind.COMPACTION, self.at, text=summary))
            self.open = None
        elif kind == "token_usage_record":
            self._usage_record(payload)
        elif kind != "world_state":
            self.draft.notes[UNKNOWN_RECORD] += 1

    def inherit(self, kind: str, payload: dict[str, Any]) -> None:
        """Take the model and the running total from a parent's copied history, and nothing else."""
        if kind == "turn_context":
            self.model = string(payload.get("model")) or self.model
        self.running_total = dig(payload, "info", "total_token_usage") or self.running_total

    def item(self, item: dict[str, Any]) -> None:
        kind = string(item.get("type")) or ""
        if kind == "message":
            if item.get("role") == "assistant":
                self._say(Kind.REPLY, text_of(item.get("content")))
            elif item.get("role") == "user":
                self._user_item(item.get("content"))
        elif kind == "reasoning":
            self._say(Kind.THOUGHT, text_of(item.get("summary")) or text_of(item.get("content")))
        elif kind.endswith("_call"):
            key = string(item.get("call_id")) or self._key("tool")
            if key not in self.draft.steps:
                self.tools.call(Step(key, Kind.TOOL, self.at, self._response()), item)
        elif kind.endswith("_output"):
            self.open = None
            if step := self.draft.answered(item.get("call_id")):
                self.tools.result(step, self.at, item)
        elif kind not in _UNUSED_ITEMS:
            self.draft.notes[UNKNOWN_RECORD] += 1

    def confirm_prompt(self) -> None:
        if self.unconfirmed and not self.prompt_event:
            self._prompt(*self.unconfirmed)
        self.unconfirmed = None

    def _key(self, label: str) -> str:
        """Make a key for a line.

        Lines have no ids. Their times keep apart the files of a thread that was reverted.
        """
        name = f"{label}:{self.at or ''}"
        self.keys[name] += 1
        return hash_of(name, self.keys[name])

    def _event(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "item_completed":
            event = mapping(event.get("item"))
            kind = event.get("type")
        if kind == "token_count":
            self._usage_event(mapping(event.get("info")))
        elif kind in ("user_message", "UserMessage"):
            # A file with both kinds of event tells each prompt twice in a row.
            if self.prompt_event in (None, kind) or self._answered():
                self._prompt(
                    self._key("prompt"), self.at, text_of(event.get("message", event.get("content")))
                )
                self.prompt_event = kind
        elif kind in _ENDINGS or kind == "CommandExecution":
            self.tools.ended(event)
        elif kind == "task_started":
            self.marks_turns, self.has_usage_records = True, False
            self.open = self.uncounted = None
            self.told_by_events.clear()
        elif kind == "thread_name_updated":
            self.draft.run.title = string(event.get("thread_name"))
        elif kind == "thread_settings_applied":
            self.model = string(dig(event, "thread_settings", "model")) or self.model

    def _answered(self) -> bool:
        return not self.draft.run.steps or self.draft.run.steps[-1].author is not self.author

    def _user_item(self, content: Any) -> None:
        if not self.draft.run.cwd:
            self.draft.run.cwd = _folder_in(element(text_of(content), "environment_context") or "")
        blocks = [text for block in mappings(content) if not (text := text_of([block])).startswith(_CONTEXT)]
        if notices := [text for text in blocks if text.startswith(_NOTICES)]:
            self.draft.prompt(self._key("notice"), self.at, "\n".join(notices), Author.HARNESS)
        if typed := [text for text in blocks if not text.startswith(_NOTICES)]:
            self.unconfirmed = self._key("item"), self.at, "\n".join(typed)

    def _prompt(self, key: str, at: float | None, text: str) -> None:
        if text.lstrip().startswith(_IDE_TEMPLATES):
            text = text.partition(_REQUEST)[2] or text
        injected = text.startswith(_NOTICES) or text == _PLAN_APPROVED
        self.draft.prompt(key, at, text, Author.HARNESS if injected else self.author)
        self.open = None
        if not self.marks_turns:
            self.uncounted = None

    def _say(self, kind: Kind, text: str) -> None:
        self.draft.say(self._key(kind), kind, self.at, self._response(), text)

    def _response(self) -> str:
        self.confirm_prompt()
        if self.open is None:
            self.open = self.uncounted = self._new_call()
        return self.open.key

    def _new_call(self) -> ModelCall:
        return self.draft.call(ModelCall(self._key("call"), self.model, self.at, provider=self.provider))

    def _usage_event(self, info: dict[str, Any]) -> None:
        total, tokens = info.get("total_token_usage"), _tokens(info.get("last_token_usage"))
        repeated = total is not None and total == self.running_total
        self.running_total = total or self.running_total
        if tokens.total and not repeated and not self.has_usage_records:
            self.told_by_events[tokens] += 1
            self._count(tokens)

    def _usage_record(self, record: dict[str, Any]) -> None:
        response_id, tokens = (
            string(record.get("response_id")) or hash_of(record),
            _tokens(record.get("usage")),
        )
        if response_id in self.response_ids or not tokens.total:
            return
        self.response_ids.add(response_id)
        self.has_usage_records = True
        if self.told_by_events[tokens]:
            self.told_by_events[tokens] -= 1
        else:
            self._count(tokens)

    def _count(self, tokens: Tokens) -> None:
        self.confirm_prompt()
        call = self.uncounted or self._new_call()
        call.tokens = tokens
        self.open = None if self.uncounted or self.marks_turns else call
        self.uncounted = None


def _folder_in(environment: str) -> str | None:
    """The oldest rollouts name their folder only in what they tell the model."""
    in_words = environment.partition("Current working directory: ")[2].partition("\n")[0]
    return element(environment, "cwd") or in_words or None


def _tokens(value: Any) -> Tokens:
    """Split usage into buckets. Codex's input includes what was cached."""
    usage = mapping(value)
    read, written = count(usage.get("cached_input_tokens")), count(usage.get("cache_write_input_tokens"))
    fresh = max(count(usage.get("input_tokens")) - read - written, 0)
    return Tokens(fresh, read, written, output=count(usage.get("output_tokens")))
