"""What Claude Code's records say has changed in a request, which may have cost it the prompt cache."""

import re
from typing import Any

from ingest.formats.shared.request_changes import Settings, add_change
from ingest.formats.shared.values import dig, hash_of, string
from ingest.trace import Change, ModelCall, Setting

# The reasons that the API gives for a miss. Its others say that the entry was gone, or that it cannot tell.
_REASONS = {
    "model_changed": Setting.MODEL,
    "tools_changed": Setting.TOOLS,
    "system_changed": Setting.SYSTEM,
    "messages_changed": Setting.MESSAGES,
}
# In 2.1.29 to 2.1.49, misses go with a difference between two prompts' thinking settings.
_THINKING_MATTERS = re.compile(r"2\.1\.(?:29|[34]\d)(?!\d)")


def note_prompt(settings: Settings, record: dict[str, Any]) -> None:
    """Take a prompt's thinking setting. A slash command has none, nor has a skill that a tool loaded."""
    is_prompt = record.get("sourceToolUseID") or not record.get("isMeta")
    if is_prompt and _THINKING_MATTERS.match(string(record.get("version")) or ""):
        thinking = record.get("thinkingMetadata")
        settings.set(Setting.THINKING, hash_of(thinking) if thinking else "none")


def note_response(settings: Settings, call: ModelCall, record: dict[str, Any]) -> None:
    """Take the settings from a response's first line."""
    settings.set(Setting.VERSION, string(record.get("version")))
    settings.set(Setting.EFFORT, string(record.get("effort")))
    settings.called(call)


def note_diagnostics(call: ModelCall, diagnostics: Any) -> None:
    if setting := _REASONS.get(string(dig(diagnostics, "cache_miss_reason", "type")) or ""):
        add_change(call, Change(setting))
