"""pi's system prompt and tools, which its system messages set and then patch."""

from typing import Any

from ingest.formats.shared.additions import SKILL_LISTING, SYSTEM_PROMPT, Unsent, definitions
from ingest.formats.shared.draft import text_of
from ingest.formats.shared.values import mapping, mappings, string
from ingest.trace import Addition
from ingest.trace.sizes import tokens_in


class System:
    def __init__(self) -> None:
        self._pieces: dict[tuple[str, str | None], dict[Addition, int]] = {}  # each section and tool
        self._sizes = {SYSTEM_PROMPT: 0, SKILL_LISTING: 0} | definitions([])

    def take(self, message: dict[str, Any], unsent: Unsent) -> None:
        self._sizes[SYSTEM_PROMPT] += tokens_in(text_of(message.get("content")))
        for name, text in mapping(message.get("sections")).items():
            part = SKILL_LISTING if name == "skills" else SYSTEM_PROMPT
            self._put(("section", name), {part: tokens_in(text_of(text))})
        for tool in mappings(message.get("toolsRemoved")):
            self._put(("tool", string(tool.get("name"))), {})
        for tool in mappings(message.get("toolsAdded")):
            self._put(("tool", string(tool.get("name"))), definitions([tool]))
        unsent.set_sizes(self._sizes)

    def _put(self, name: tuple[str, str | None], sizes: dict[Addition, int]) -> None:
        before, self._pieces[name] = self._pieces.get(name, {}), sizes
        for part in self._sizes:
            self._sizes[part] += sizes.get(part, 0) - before.get(part, 0)
