"""What Codex sends beside the steps: instructions, and the history that a thread begins with."""

from typing import Any

from ingest.formats.shared import additions as parts
from ingest.formats.shared.additions import Unsent, definitions, going_on, instruction_file
from ingest.formats.shared.draft import text_in, text_of
from ingest.formats.shared.values import count, dig, mappings, string
from ingest.trace import Addition, ModelCall, Sort
from ingest.trace.sizes import tokens_in

_AGENTS_MD = instruction_file("AGENTS.md")
_OPENINGS = {
    "# AGENTS.md instructions": _AGENTS_MD,
    "<user_instructions>": _AGENTS_MD,
    "<environment_context>": parts.ENVIRONMENT,
    "<recommended_plugins>": parts.PLUGIN_LISTING,
}
_DEVELOPER_OPENINGS = _OPENINGS | {
    "<permissions instructions>": parts.PERMISSIONS,
    "Approved command prefix": parts.PERMISSIONS,
    "<skills_instructions>": parts.SKILL_LISTING,
    "<apps_instructions>": parts.PLUGIN_LISTING,
    "<plugins_instructions>": parts.PLUGIN_LISTING,
    "<model_switch>": parts.SYSTEM_PROMPT,
    "## Memory": parts.MEMORY,
}


def instruction_in(role: Any, text: str) -> Addition | None:
    """Name the block of a message, if it is an instruction."""
    if role in ("developer", "system"):
        return _named(text.lstrip(), _DEVELOPER_OPENINGS) or parts.OTHER_INSTRUCTIONS
    return _named(text, _OPENINGS) if role == "user" else None


def _named(text: str, openings: dict[str, Addition]) -> Addition | None:
    return next((part for opening, part in openings.items() if text.startswith(opening)), None)


def add_header(unsent: Unsent, header: dict[str, Any]) -> None:
    base = header.get("base_instructions")
    unsent.set(parts.SYSTEM_PROMPT, string(base) or string(dig(base, "text")) or "")
    unsent.set_sizes(definitions(header.get("dynamic_tools")))


def add_kept(unsent: Unsent, compacted: dict[str, Any]) -> None:
    """Note what a compaction puts back beside its summary: the instructions and the latest prompts."""
    summary = text_of(compacted.get("message")).strip()
    for item in mappings(compacted.get("replacement_history")):
        for text in _blocks(item):
            if not (summary and summary in text):
                unsent.add(instruction_in(item.get("role"), text) or parts.KEPT, text)


class Past:
    """Sizes the history that a thread copies or refers to, which is no part of its run."""

    def __init__(self) -> None:
        self._tokens = 0  # as its text suggests
        self._first_context = self._last_context = 0

    def take(self, kind: str, payload: dict[str, Any], unsent: Unsent) -> None:
        """Take a copied line. The instructions that the copy opens with are this thread's prefix too."""
        if kind == "compacted":
            self._tokens = tokens_in(text_of(payload.get("message")))
            self._tokens += sum(map(_tokens_of, mappings(payload.get("replacement_history"))))
        elif kind == "response_item":
            for text in _blocks(payload):
                if not self._tokens and (part := instruction_in(payload.get("role"), text)):
                    unsent.add(part, text)
                else:
                    self.add(tokens_in(text), unsent)
        elif usage := dig(payload, "info", "last_token_usage") or payload.get("usage"):
            sent = count(dig(usage, "input_tokens"))
            self._first_context = self._first_context or sent
            self._last_context = sent + count(dig(usage, "output_tokens")) if sent else self._last_context

    def add(self, tokens: int, unsent: Unsent) -> None:
        self._tokens += tokens
        unsent.add_tokens(parts.HISTORY)

    def settled(self, calls: list[ModelCall], is_measured: bool) -> list[ModelCall]:
        """Give the calls with the history's size on the first. A copy may lack some of what usage shows."""
        first = next((call for call in calls if not call.aside), None)
        if not (first and first.tokens and any(each.sort is Sort.HISTORY for each in first.added)):
            return calls
        tokens = self._tokens
        if is_measured and self._first_context:
            tokens = min(self._last_context, first.tokens.context) - self._first_context
        return going_on(calls, min(tokens, first.tokens.context))


def _tokens_of(item: dict[str, Any]) -> int:
    return sum(tokens_in(text) for text in _blocks(item) if not instruction_in(item.get("role"), text))


def _blocks(item: dict[str, Any]) -> list[str]:
    texts = list(map(text_in, mappings(item.get("content"))))
    texts += [text_of(item[field]) for field in ("arguments", "input", "output") if field in item]
    return [text for text in texts if text]
