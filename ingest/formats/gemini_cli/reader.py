"""Gemini CLI's chat recordings: one JSON document, or a log of changes to it.

A rewind or a replacement changes what the model sees next, not what was paid for, so nothing is removed.
"""

import re
from collections.abc import Iterator
from typing import Any

from ingest.formats.gemini_cli import SOURCE
from ingest.formats.gemini_cli.folder import parent_session, starting_folder
from ingest.formats.shared.draft import (
    INCOMPLETE_RECORD,
    INTERRUPTED,
    UNKNOWN_RECORD,
    Draft,
    finish,
    runs_of,
    text_of,
    without_elements,
)
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import (
    as_text,
    count,
    dig,
    exit_code,
    hash_of,
    mapping,
    mappings,
    moment,
    string,
)
from ingest.trace import Author, Kind, ModelCall, Outcome, Run, Step, Tokens

_INJECTED = ("System: Please continue", "I ran the following", "System: Potential loop detected")
_SUMMARIES = ("<scratchpad>", "<state_snapshot>")
_ATTACHED_FILES = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"Workspace Directories:\**\s+- (.+)|currently working in the directory: (.+)")
_OUTCOMES = {"success": Outcome.OK, "error": Outcome.ERROR, "cancelled": Outcome.DECLINED}
_SHELL_HEADER = re.compile(r"(?:Command: (?s:.*?)\nDirectory: .*\n)?(?:Output|Stdout): (?:\(empty\))?")
_SHELL_FOOTER = re.compile(
    r"Exit Code: (?P<code>\S+)|(?:Process Group PGID|Background PIDs): .*"
    r"|(?:Signal|Error): \(none\)|Stderr: \(empty\)|(?P<signal>Signal: \w+)"
)
_FOOTER_LINES = 6


def _is_header(entry: dict[str, Any]) -> bool:
    return "sessionId" in entry and "projectHash" in entry


def recognises(file: TraceFile) -> bool:
    return any(map(_is_header, file.first_entries))


def read(file: TraceFile) -> Iterator[Run]:
    chats: dict[str, _Chat] = {}
    chat = None
    for entry in file.entries():
        if _is_header(entry) and (session := string(entry["sessionId"])):
            chat = chats[session] = chats.get(session) or _Chat(session, entry, file)
            chat.describe(entry)
            for message in mappings(entry.get("messages")):
                chat.message(message)
        elif chat:
            chat.change(entry)
        else:
            file.notes[INCOMPLETE_RECORD] += 1
    for chat in chats.values():
        run = chat.draft.run
        run.cwd = run.cwd or starting_folder(file.path, chat.project, run.steps)
        run.service = None if run.cwd else f"Gemini CLI project {chat.project[:8]}"
    yield from runs_of((chat.draft for chat in chats.values()), SOURCE.label)


class _Chat:
    def __init__(self, session: str, header: dict[str, Any], file: TraceFile) -> None:
        is_subagent = header.get("kind") == "subagent"
        run = Run(SOURCE.name, session, parent_id=parent_session(file.name) if is_subagent else None)
        self.draft = Draft(run, file.notes)
        self.project = string(header["projectHash"]) or ""
        self.author = Author.AGENT if is_subagent else Author.PERSON
        self.at: float | None = None
        self.live: dict[str, None] = {}  # the responses that the model still sees, in order

    def describe(self, fields: dict[str, Any]) -> None:
        self.draft.run.title = string(fields.get("summary")) or self.draft.run.title

    def change(self, entry: dict[str, Any]) -> None:
        if fields := mapping(entry.get("$set")):
            self.describe(fields)
            if "messages" in fields:
                self._replace(mappings(fields["messages"]))
        elif "$rewindTo" in entry:
            self._forget(hash_of("rewind", string(entry["$rewindTo"])), "Rewound to an earlier message.")
        else:
            self.message(entry)

    def message(self, message: dict[str, Any]) -> None:
        key, kind = string(message.get("id")), message.get("type")
        self.at = moment(message.get("timestamp"))
        if not key:
            self.draft.notes[INCOMPLETE_RECORD] += 1
        elif kind == "gemini":
            self._response(key, message)
        elif kind == "user":
            self._user(key, message)
        elif kind == "error":
            self.draft.prompt(key, self.at, text_of(message.get("content")), Author.HARNESS)
        elif kind not in ("info", "warning"):
            self.draft.notes[UNKNOWN_RECORD] += 1
        elif text_of(message.get("content")) == "Request cancelled.":
            self.draft.prompt(key, self.at, INTERRUPTED, Author.HARNESS)

    def _replace(self, messages: list[dict[str, Any]]) -> None:
        """What it keeps is written again, after a compression under new ids and without usage."""
        restored = not self.draft.steps and any(message.get("tokens") for message in messages)
        steps_before = len(self.draft.steps)
        for message in messages:
            known = self.draft.calls.get(string(message.get("id")) or "")
            paid = message.get("tokens") and not (known and known.tokens)
            injected = text_of(message.get("content")).lstrip().startswith((*_SUMMARIES, "<session_context>"))
            if restored or paid or injected:
                self.message(message)
        kept = {string(message.get("id")) for message in messages}
        if len(self.draft.steps) == steps_before and self.live.keys() - kept:
            self._forget(hash_of(list(self.live)), "Earlier messages were dropped.")
        self.live = {key: None for key in self.live if key in kept}

    def _forget(self, key: str, text: str) -> None:
        self.draft.add(Step(key, Kind.COMPACTION, self.at, text=text))
        self.live = {}

    def _user(self, key: str, message: dict[str, Any]) -> None:
        content = message.get("content")
        if responses := [
            mapping(p["functionResponse"]) for p in mappings(content) if "functionResponse" in p
        ]:
            for response in responses:
                step = self.draft.tools.get(string(response.get("id")) or "")
                if step and step.result is None:
                    _finish(step, self.at, response, step.outcome)
            return
        text = (text_of(message.get("displayContent")) or text_of(content)).strip()
        if text.startswith("<session_context>") and (found := _WORKSPACE.search(text)):
            self.draft.run.cwd = self.draft.run.cwd or (found[1] or found[2]).strip()
        if text.startswith(_SUMMARIES):
            self._forget(key, text)
        else:
            typed = without_elements(text, "session_context", "hook_context").partition(_ATTACHED_FILES)[0]
            injected = typed.startswith((*_INJECTED, "<session_context>", "<hook_context>"))
            self.draft.prompt(key, self.at, typed, Author.HARNESS if injected else self.author)

    def _response(self, key: str, message: dict[str, Any]) -> None:
        self.live[key] = None
        self.draft.call(ModelCall(key, string(message.get("model")), self.at, _tokens(message.get("tokens"))))
        thoughts = (
            "\n".join(text for name in ("subject", "description") if (text := string(thought.get(name))))
            for thought in mappings(message.get("thoughts"))
        )
        self.draft.say(hash_of(key, "thought"), Kind.THOUGHT, self.at, key, "\n\n".join(thoughts))
        content = message.get("content")
        spoken = [part for part in mappings(content) if not part.get("thought")] or string(content)
        self.draft.say(hash_of(key, "reply"), Kind.REPLY, self.at, key, text_of(spoken))
        for index, call in enumerate(mappings(message.get("toolCalls"))):
            tool_id, name = string(call.get("id")) or str(index), string(call.get("name")) or ""
            step = Step(hash_of(key, tool_id), Kind.TOOL, self.at, key, tool=name, arguments=call.get("args"))
            step = self.draft.tool(tool_id, step)
            step.child = string(call.get("agentId"))
            outcome = _OUTCOMES.get(string(call.get("status")) or "", Outcome.UNKNOWN)
            if results := mappings(call.get("result")):
                _finish(step, moment(call.get("timestamp")), results[0].get("functionResponse"), outcome)
            elif step.result is None:
                step.outcome = outcome


def _finish(step: Step, at: float | None, reply: Any, outcome: Outcome) -> None:
    response = mapping(dig(reply, "response"))
    text, code = as_text(response.get("error") or response.get("output", response or "")), None
    if response.get("error"):
        refused = outcome is Outcome.DECLINED or "User denied execution" in text or "denied by policy" in text
        outcome = Outcome.DECLINED if refused else Outcome.ERROR
    elif step.tool == "run_shell_command":
        text, code, outcome = _command_result(text, outcome)
    finish(step, at, text, outcome, code)


def _command_result(text: str, outcome: Outcome) -> tuple[str, int | None, Outcome]:
    """The output, without the lines around it, which tell how the command ended and differ on every run."""
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if text.startswith("Command was cancelled by user"):
        return text, None, Outcome.DECLINED
    if text.startswith("Command was automatically cancelled"):
        return text, None, Outcome.ERROR
    lines, code = text.rsplit("\n", _FOOTER_LINES), None
    while lines and (footer := _SHELL_FOOTER.fullmatch(lines[-1])):
        lines.pop()
        code = exit_code(footer["code"]) if code is None else code
        outcome = Outcome.ERROR if footer["signal"] else outcome
    text = "\n".join(lines)
    header = _SHELL_HEADER.match(text)
    return text[header.end() if header else 0 :], code, outcome


def _tokens(value: Any) -> Tokens | None:
    """Split usage into buckets. Gemini's input includes the cache, and its output leaves out thoughts."""
    sent, cached, tool, output, thoughts = (
        count(dig(value, name)) for name in ("input", "cached", "tool", "output", "thoughts")
    )
    tokens = Tokens(max(sent - cached, 0) + tool, cached, output=output + thoughts)
    return tokens if tokens.total else None
