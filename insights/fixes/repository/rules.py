"""Which instruction files a rule goes in."""

import re
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

from insights.detectors.shared.instruction_files import AGENTS_FILE, OWN_FILE
from insights.fixes.repository import block
from insights.fixes.repository.draft import Draft, Refused

_FILES = (AGENTS_FILE, "AGENTS.override.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
# The files that an agent reads, of which the first that exists is used. A new CLAUDE.md would hide an
# AGENTS.md from Claude Code, and a new AGENTS.md would hide a CLAUDE.md from OpenCode and Pi.
_READS = {
    "claude-code": ("CLAUDE.md", ".claude/CLAUDE.md", AGENTS_FILE),
    "codex": ("AGENTS.override.md", AGENTS_FILE),
    "gemini-cli": ("GEMINI.md",),
}
_OTHERS_READ = (AGENTS_FILE, "CLAUDE.md")
_IMPORTS_AGENTS = re.compile(r"(?<![^\s\ufeff])@(?:\.\.?/)?AGENTS\.md\b")


def files_for(draft: Draft, agents: Set[str]) -> set[Path]:
    """Choose the files that these agents read here. Files that we made never change the answer."""
    on_disk = Draft(draft.root)
    paths = set()
    for agent in agents:
        name = OWN_FILE.get(agent, AGENTS_FILE)
        for candidate in _READS.get(agent, _OTHERS_READ):
            text = on_disk.read(draft.locate(candidate))
            if text is not None and (candidate == name or not block.is_ours(text)):
                name = AGENTS_FILE if _IMPORTS_AGENTS.search(text) else candidate
                break
        paths.add(draft.locate(name))
    return paths


def installed_ids(draft: Draft) -> set[str]:
    return {each for path in _existing(draft) for each in block.ids_in(draft.read(path) or "")}


def merge(draft: Draft, ids: Set[str], new: tuple[str, str] | None, into: Set[Path], force: bool) -> None:
    holding = {path for path in _existing(draft) if ids & block.ids_in(draft.read(path) or "")}
    for path in holding.union(into):
        try:
            draft.texts[path] = block.merged(draft.read(path), ids, new if path in into else None, force)
        except Refused as refusal:
            raise Refused(f"{draft.name(path)}: {refusal}") from None


def _existing(draft: Draft) -> Iterator[Path]:
    for name in _FILES:
        with suppress(Refused):  # we wrote nothing where such a link leads
            if draft.read(path := draft.locate(name)):
                yield path
