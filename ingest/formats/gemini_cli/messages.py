"""The steps and model calls that Gemini CLI's messages make."""

import re
from typing import Any

from ingest.formats.gemini_cli.parts import finish_tool, own_result, results_in, with_images, words_of
from ingest.formats.gemini_cli.prompts import Prompts, add_wrapping, is_summary, steering_in
from ingest.formats.shared.draft import INTERRUPTED, UNKNOWN_RECORD, Draft
from ingest.formats.shared.source import UUID
from ingest.formats.shared.values import count, dig, hash_of, mappings, moment, string
from ingest.trace import Author, Kind, ModelCall, Outcome, Step, Tokens

Message = dict[str, Any]

_WORKSPACE = re.compile(r"Workspace Directories:\**\s+- (.+)|currently working in the directory: (.+)")
_SERVER = re.compile(r".{1,200}? \((.{1,200}) MCP Server\)")
_OUTCOMES = {"success": Outcome.OK, "error": Outcome.ERROR, "cancelled": Outcome.DECLINED}


def is_response(message: Message) -> bool:
    """Tell whether a model wrote this. The harness also writes in its name: copies, and acknowledgements."""
    if message.get("type") != "gemini":
        return False
    return isinstance(message.get("content"), str) or any(map(message.get, ("tokens", "model", "toolCalls")))


class Messages:
    """Adds each message of one chat to its run. A message is written again whenever it gains something."""

    def __init__(self, draft: Draft, author: Author) -> None:
        self.draft = draft
        self.prompts = Prompts(author)
        self.known: set[str] = set()
        self.model: str | None = None
        self.without_tools: str | None = None  # the latest response, if its tool calls may still follow
        self.call_of: dict[str, str] = {}

    def add(self, key: str, message: Message) -> None:
        kind, at, content = message.get("type"), moment(message.get("timestamp")), message.get("content")
        is_new = key not in self.known
        self.known.add(key)
        if is_response(message):
            self._response(key, at, message, is_new)
        elif kind == "user":
            self._user(key, at, message, is_new)
        elif kind == "error":
            self.prompts.stopped(by_person=False)
            self.draft.prompt(key, at, words_of(content), Author.HARNESS)
        elif kind not in ("gemini", "info", "warning"):
            self.draft.notes[UNKNOWN_RECORD] += 1
        elif words_of(content) == "Request cancelled.":
            self.prompts.stopped(by_person=True)
            self.draft.prompt(key, at, INTERRUPTED, Author.HARNESS)
        else:
            self.prompts.warned(words_of(content))

    def take_results(self, content: Any, at: float | None) -> None:
        """Give tool calls the results that they lack. A later version of one is only a shortened copy."""
        for tool_id, result in results_in(content):
            step = self.draft.tools.get(tool_id or "")
            if step and step.result is None:
                finish_tool(step, at, result, step.outcome)

    def _user(self, key: str, at: float | None, message: Message, is_new: bool) -> None:
        content = message.get("content")
        text = words_of(content).strip()
        if is_new:
            self.without_tools = None
        if results_in(content):
            self.take_results(content, at)
            self.draft.prompt(key, at, steering_in(content), Author.PERSON)
        elif is_summary(text):
            self.draft.add(Step(key, Kind.COMPACTION, at, text=text))
        elif is_new:
            if text.startswith("<session_context>") and (found := _WORKSPACE.search(text)):
                self.draft.run.cwd = self.draft.run.cwd or (found[1] or found[2]).strip()
            prompt, author = self.prompts.read(message)
            self.draft.prompt(key, at, prompt, author)
            add_wrapping(self.draft.unsent, text, prompt)

    def _response(self, key: str, at: float | None, message: Message, is_new: bool) -> None:
        draft, tools = self.draft, mappings(message.get("toolCalls"))
        reply = with_images(words_of(message.get("content")), message.get("content"))
        if is_new:
            # When a notice came between a response and its tool calls, they get a message of their own.
            only_tools = tools and not reply and "tokens" not in message and not message.get("thoughts")
            self.call_of[key] = (self.without_tools if only_tools else None) or key
            self.prompts.answered()
        if is_new or key == self.without_tools:
            self.without_tools = None if tools else key
        call, tokens = self.call_of.setdefault(key, key), _tokens(message.get("tokens"))
        # An empty response is logged with its usage and without its model.
        self.model = string(message.get("model")) or self.model
        if not draft.calls:
            # An imported session copies messages with their ids. Any other than a UUID may recur by chance.
            draft.run.global_keys = bool(re.fullmatch(UUID, key))
        if tokens or call == key:
            draft.call(ModelCall(key, self.model, at, tokens))
        thoughts = (
            "\n".join(text for name in ("subject", "description") if (text := string(thought.get(name))))
            for thought in mappings(message.get("thoughts"))
        )
        draft.say(hash_of(key, "thought"), Kind.THOUGHT, at, call, "\n\n".join(thoughts))
        draft.say(hash_of(key, "reply"), Kind.REPLY, at, call, reply)
        for index, tool in enumerate(tools):
            tool_id, name = string(tool.get("id")) or str(index), string(tool.get("name")) or ""
            step = Step(hash_of(key, tool_id), Kind.TOOL, at, call, tool=name, arguments=tool.get("args"))
            _update(draft.tool(tool_id, step), tool)

    def paid_for(self, key: str, message: Message) -> None:
        """Count usage that was put on a message of the harness, as it is when that was the last one."""
        if tokens := _tokens(message.get("tokens")):
            self.draft.call(ModelCall(key, self.model, moment(message.get("timestamp")), tokens))


def _update(step: Step, tool: dict[str, Any]) -> None:
    step.child = string(tool.get("agentId")) or step.child
    if named := _SERVER.fullmatch(string(tool.get("displayName")) or ""):
        step.server = named[1]
    outcome = _OUTCOMES.get(string(tool.get("status")) or "", Outcome.UNKNOWN)
    if result := own_result(tool):
        finish_tool(step, moment(tool.get("timestamp")), result, outcome)
    elif step.result is None:
        step.outcome = outcome


def _tokens(value: Any) -> Tokens | None:
    """Split usage into buckets. Gemini's input includes the cache, and its output leaves out thoughts."""
    sent, cached, tool, output, thoughts = (
        count(dig(value, name)) for name in ("input", "cached", "tool", "output", "thoughts")
    )
    tokens = Tokens(max(sent - cached, 0) + tool, cached, output=output + thoughts)
    return tokens if tokens.total else None
