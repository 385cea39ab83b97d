"""What agents put into a context beside the steps, under one name for one thing."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from ingest.formats.shared.values import as_text, dig, mappings, string
from ingest.trace import Addition, ModelCall, Sort
from ingest.trace.instructions import PROJECT_FILES, orders_in
from ingest.trace.sizes import tokens_in

SYSTEM_PROMPT = Addition(Sort.INSTRUCTIONS, "system prompt")
TOOL_DEFINITIONS = Addition(Sort.INSTRUCTIONS, "tool definitions")
MCP_DEFINITIONS = Addition(Sort.INSTRUCTIONS, "MCP tool definitions")
MCP_INSTRUCTIONS = Addition(Sort.INSTRUCTIONS, "MCP instructions")
TOOL_LISTING = Addition(Sort.INSTRUCTIONS, "tool listing")  # the names of tools that are loaded on demand
SKILL_LISTING = Addition(Sort.INSTRUCTIONS, "skill listing")
SUBAGENT_LISTING = Addition(Sort.INSTRUCTIONS, "subagent listing")
PLUGIN_LISTING = Addition(Sort.INSTRUCTIONS, "plugin listing")
PERMISSIONS = Addition(Sort.INSTRUCTIONS, "permissions")
ENVIRONMENT = Addition(Sort.INSTRUCTIONS, "environment")
MEMORY = Addition(Sort.INSTRUCTIONS, "memory")
TEMPLATE = Addition(Sort.INSTRUCTIONS, "prompt template")
OTHER_INSTRUCTIONS = Addition(Sort.INSTRUCTIONS, "other instructions")

REMINDERS = Addition(Sort.INJECTED, "reminders")
HOOKS = Addition(Sort.INJECTED, "hooks")
SKILLS = Addition(Sort.INJECTED, "skills")
ATTACHED_FILES = Addition(Sort.INJECTED, "attached files")
EDITED_FILES = Addition(Sort.INJECTED, "edited files")
DIAGNOSTICS = Addition(Sort.INJECTED, "diagnostics")
EDITOR = Addition(Sort.INJECTED, "editor context")
COMMANDS = Addition(Sort.INJECTED, "slash commands")
SHELL_OUTPUT = Addition(Sort.INJECTED, "output of typed commands")
QUEUED = Addition(Sort.INJECTED, "queued messages")
KEPT = Addition(Sort.INJECTED, "kept by compaction")

HISTORY = Addition(Sort.HISTORY, "history")

NAME_LENGTH = 80
MOST_ADDITIONS = 100  # of one model call
_MOST_BEFORE_JOINING = 50  # which leaves room for every name above
_SEPARATOR = re.compile(r"[/\\]")
_PERSONAL_FILE = re.compile(r"(?:~|/root|(?:home|Users)[/\\][^/\\]+)[/\\]\.claude[/\\]CLAUDE\.md$")


def instruction_file(path: Any) -> Addition:
    """Name a file of instructions without its folder."""
    name = _SEPARATOR.split(string(path) or "")[-1][-NAME_LENGTH:]
    return Addition(Sort.INSTRUCTIONS, name) if name else OTHER_INSTRUCTIONS


def in_order(additions: Iterable[Addition]) -> tuple[Addition, ...]:
    """Give the largest of each name, in the one order in which a call has them."""
    ordered = sorted(additions, key=lambda each: (each.sort, each.name, each.tokens, each.orders))
    return tuple({(each.sort, each.name): each for each in ordered}.values())


def sized(sizes: dict[Addition, int]) -> tuple[Addition, ...]:
    """Give the parts that have a size, with it."""
    return in_order(Addition(part.sort, part.name, tokens) for part, tokens in sizes.items() if tokens)


def sizes_in(additions: Iterable[Addition]) -> dict[Addition, int]:
    return {Addition(each.sort, each.name): each.tokens for each in additions}


def definitions(tools: Any) -> dict[Addition, int]:
    """Size a request's list of tools. One that is loaded on demand is not sent with the others."""
    sizes = {TOOL_DEFINITIONS: 0, MCP_DEFINITIONS: 0}
    for entry in mappings(tools):
        name = string(entry.get("name") or dig(entry, "function", "name")) or ""
        part = MCP_DEFINITIONS if name.startswith("mcp__") else TOOL_DEFINITIONS
        for tool in mappings(entry.get("tools")) if entry.get("type") == "namespace" else [entry]:
            if not (tool.get("defer_loading") or tool.get("deferLoading")):
                sizes[part] += tokens_in(as_text(tool))
    return sizes


class Unsent:
    """The additions to one conversation that no model call has sent yet."""

    def __init__(self) -> None:
        self._waiting: dict[Addition, int] = {}
        # What goes with every request, and the most of it that a call has been given.
        self._standing: dict[Addition, int] = {}
        self._given: dict[Addition, int] = {}
        self._first: ModelCall | None = None
        self._orders: dict[Addition, str] = {}  # of the project's files, which only the first call keeps

    def add(self, part: Addition, text: str) -> None:
        """Note text that joins the conversation."""
        if text:
            self.add_tokens(part, tokens_in(text))
            if part.name in PROJECT_FILES and not self._first:
                self._orders[part] = f"{self._orders.get(part, '')}\n{orders_in(text)}".strip()

    def add_file(self, path: Any, text: str) -> None:
        """Note a file of instructions. Of the one for all of a person's projects, only the size is kept."""
        if not _PERSONAL_FILE.search(string(path) or ""):
            self.add(instruction_file(path), text)
        elif text:
            self.add_tokens(instruction_file(path), tokens_in(text))

    def add_tokens(self, part: Addition, tokens: int = 0) -> None:
        if len(self._waiting) >= _MOST_BEFORE_JOINING and part.sort is Sort.INSTRUCTIONS:
            part = part if part in self._waiting else OTHER_INSTRUCTIONS
        self._waiting[part] = self._waiting.get(part, 0) + max(tokens, 0)

    def add_around(self, part: Addition, whole: str, kept: str) -> None:
        """Note what a reader cut from `whole` to leave a step's text."""
        if len(whole) > len(kept) and (cut := tokens_in(whole.strip()) - tokens_in(kept.strip())) > 0:
            self.add_tokens(part, cut)

    def set(self, part: Addition, text: str) -> None:
        """Note text that takes the place of its last version, as a system prompt does. Only growth adds."""
        if text:
            self._standing[part] = tokens_in(text)

    def set_sizes(self, sizes: dict[Addition, int]) -> None:
        self._standing |= sizes

    def forget(self, part: Addition) -> None:
        """Drop what proves to be a step after all."""
        self._waiting.pop(part, None)

    def compacted(self) -> None:
        """Forget what a summary replaces before any call has sent it."""
        self._waiting.clear()

    def give(self, call: ModelCall) -> None:
        """Let a call be the first to send all that waits."""
        self._first = self._first or call
        for part, tokens in self._standing.items():
            if part not in self._given:  # it was there from the start, however late the log shows it
                self._given[part] = tokens
                _join(self._first, {part: tokens} if tokens else {})
            elif tokens > self._given[part]:
                self.add_tokens(part, tokens - self._given[part])
                self._given[part] = tokens
        _join(call, self._waiting, self._orders if call is self._first else None)
        self._waiting.clear()

    def take_back(self, call: ModelCall) -> None:
        """Keep for the next call what was given to one that proves to be aside."""
        if call is self._first:
            self._first, self._given = None, {}
        for part, tokens in sizes_in(call.added).items():
            if self._first or part not in self._standing:
                self.add_tokens(part, tokens)
        call.added = ()


def _join(call: ModelCall, sizes: dict[Addition, int], orders: dict[Addition, str] | None = None) -> None:
    if sizes:
        known = sizes_in(call.added)
        joined = known | {part: known.get(part, 0) + tokens for part, tokens in sizes.items()}
        orders = {Addition(each.sort, each.name): each.orders for each in call.added} | (orders or {})
        call.added = in_order(
            Addition(part.sort, part.name, tokens, orders.get(part, "")) for part, tokens in joined.items()
        )


def goes_on(calls: Iterable[ModelCall], tokens: int = 0) -> None:
    """Say on a run's first call that the run goes on from a conversation whose steps it lacks."""
    if first := next((call for call in calls if not call.aside), None):
        first.added = in_order((*first.added, Addition(Sort.HISTORY, HISTORY.name, max(tokens, 0))))


def going_on(calls: list[ModelCall], tokens: int = 0) -> list[ModelCall]:
    """Do as `goes_on` does, to a copy of the calls."""
    calls = calls.copy()
    if (first := next((n for n, call in enumerate(calls) if not call.aside), None)) is not None:
        calls[first] = replace(calls[first])
        goes_on([calls[first]], tokens)
    return calls
