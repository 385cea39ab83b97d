"""What Claude Code sends beside the steps: attachments, the wrapping of prompts, its prompt and tools."""

import re
from collections.abc import Iterator
from typing import Any

from ingest.formats.shared import additions as parts
from ingest.formats.shared.additions import Unsent, definitions, instruction_file
from ingest.formats.shared.draft import text_of, unwrapped
from ingest.formats.shared.images import image_in
from ingest.formats.shared.values import dig, mapping, mappings, string
from ingest.trace import Addition
from ingest.trace.images import UNKNOWN_IMAGE
from ingest.trace.sizes import tokens_in

_TYPES = {
    parts.SKILL_LISTING: "skill_listing dynamic_skill skill_discovery",
    parts.TOOL_LISTING: "deferred_tools_delta",
    parts.SUBAGENT_LISTING: "agent_listing_delta",
    parts.MCP_INSTRUCTIONS: "mcp_instructions_delta",
    parts.ENVIRONMENT: "environment model date date_change session_context remote_session_change",
    parts.MEMORY: "relevant_memories",
    parts.SKILLS: "invoked_skills",
    parts.ATTACHED_FILES: (
        "file directory compact_file_reference pdf_reference plan_file_reference mcp_resource"
    ),
    parts.EDITED_FILES: "edited_text_file",
    parts.DIAGNOSTICS: "diagnostics",
    parts.EDITOR: "opened_file_in_ide selected_lines_in_ide",
    parts.HOOKS: (
        "hook_success hook_additional_context hook_blocking_error hook_stopped_continuation "
        "async_hook_response"
    ),
    parts.REMINDERS: "task_reminder todo_reminder plan_mode plan_mode_exit auto_mode output_style",
}
_PART_OF = {kind: part for part, kinds in _TYPES.items() for kind in kinds.split()}
# Only the interface shows these.
_NOT_SENT = (
    *("already_read_file", "command_permissions", "edited_image_file", "structured_output", "goal_status"),
    *("hook_cancelled", "hook_error_during_execution", "hook_non_blocking_error", "hook_system_message"),
    *("hook_permission_decision", "max_turns_reached"),
)
_HEARD_HOOKS = ("SessionStart", "UserPromptSubmit")  # whose plain output the model gets
# The fields that hold an attachment's words, at any depth.
_WORDS = frozenset(
    (
        *("content", "text", "snippet", "addedLines", "addedBlocks", "planContent", "message", "prompt"),
        *("subject", "blockingError", "additionalContext"),
    )
)
_DEPTH = 6
_QUOTED_FILE = re.compile(r"^Contents of (.{1,500}?\.md)\b.*$", re.MULTILINE)
_WRAPPERS = {
    parts.REMINDERS: ("system-reminder",),
    parts.EDITOR: ("ide_opened_file", "ide_selection"),
    parts.DIAGNOSTICS: ("ide_diagnostics",),
}


class Context:
    """Reads what one transcript says of the contexts of its runs."""

    def __init__(self) -> None:
        self._shapes: dict[str | None, dict[Addition, int]] = {}  # by hash
        # These versions log each attachment as it was sent, so one without that was not sent.
        self._rendering: set[str | None] = set()

    def shape(self, record: dict[str, Any]) -> None:
        """Take the system prompt and the tools that later requests refer to."""
        system = {parts.SYSTEM_PROMPT: tokens_in(text_of(dig(record, "shape", "system")))}
        self._shapes[string(record.get("shapeHash"))] = system | definitions(dig(record, "shape", "tools"))

    def request(self, record: dict[str, Any], unsent: Unsent) -> None:
        unsent.set_sizes(self._shapes.get(string(record.get("shapeHash")), {}))

    def attachment(self, record: dict[str, Any], unsent: Unsent) -> None:
        attachment, version = mapping(record.get("attachment")), string(record.get("version"))
        kind = string(attachment.get("type")) or ""
        rendered = "\n".join(text_of(each.get("content")) for each in mappings(record.get("rendered")))
        if rendered:
            self._rendering.add(version)
        if kind == "prompt_snapshot":
            unsent.set(parts.SYSTEM_PROMPT, "\n".join(_words(attachment.get("systemPrompt"), is_said=True)))
            if tools := mappings(attachment.get("tools")):
                unsent.set_sizes(definitions([tool.get("schema", tool) for tool in tools]))
        elif not rendered and (version in self._rendering or not _is_sent(kind, attachment)):
            return
        elif kind == "instructions" and (files := mappings(attachment.get("files"))):
            for file in files:
                unsent.add_file(file.get("path"), text_of(file.get("content")))
        else:
            part = instruction_file(attachment.get("path")) if kind == "nested_memory" else _PART_OF.get(kind)
            text = rendered or "\n".join(_words(attachment))
            if part or text:
                unsent.add_tokens(part or parts.REMINDERS, tokens_in(text))


def add_wrapping(unsent: Unsent, content: Any, prompt: str) -> None:
    """Note what a user record holds around the prompt that was taken from it."""
    if (whole := text_of(content).strip()) != prompt:
        rest = _without_instructions(unsent, whole)
        unsent.add_around(parts.COMMANDS, unwrapped(unsent, rest, _WRAPPERS), prompt)


def _without_instructions(unsent: Unsent, text: str) -> str:
    """Cut the instruction files out of the reminder that quotes them, and note each."""
    before, heading, after = text.partition("\n# claudeMd\n")
    files, end, rest = after.partition("</system-reminder>")
    if not (heading and end and "<system-reminder>" in before):
        return text
    preamble, *pairs = _QUOTED_FILE.split(files)
    for path, content in zip(pairs[::2], pairs[1::2], strict=True):
        unsent.add_file(path, content)
    return before + preamble + end + rest


def add_beside_results(unsent: Unsent, content: Any) -> None:
    """Note the text that came with tool results, such as what a person typed meanwhile."""
    if others := [block for block in mappings(content) if block.get("type") != "tool_result"]:
        unsent.add(parts.QUEUED, unwrapped(unsent, text_of(others).strip(), _WRAPPERS))


def _is_sent(kind: str, attachment: dict[str, Any]) -> bool:
    if kind == "hook_success":
        return attachment.get("hookEvent") in _HEARD_HOOKS and bool(attachment.get("content"))
    return kind not in _NOT_SENT


def _words(value: Any, is_said: bool = False, depth: int = _DEPTH) -> Iterator[str]:
    """Find the text of an attachment that was not logged as it was sent."""
    if isinstance(value, str):
        if is_said:
            yield value
    elif isinstance(value, list) and depth:
        for each in value:
            yield from _words(each, is_said, depth - 1)
    elif isinstance(value, dict) and depth:
        if image_in(value):
            yield UNKNOWN_IMAGE
            return
        for name, each in value.items():
            yield from _words(each, name in _WORDS, depth - 1)
