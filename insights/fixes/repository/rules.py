"""Which instruction files a rule goes in."""

import re
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

from insights.fixes.repository import block
from insights.fixes.repository.draft import Draft, Refused

_AGENTS = "AGENTS.md"
_FILES = (_AGENTS, "AGENTS.override.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
# The files that an agent reads, of which the first that exists is used. A new CLAUDE.md would hide an
# AGENTS.md from Claude Code, and a new AGENTS.md would hide a CLAUDE.md from OpenCode and Pi.
_READS = {
    "claude-code": ("CLAUDE.md", ".claude/CLAUDE.md", _AGENTS),
    "codex": ("AGENTS.override.md", _AGENTS),
    "gemini-cli": ("GEMINI.md",),
}
_OTHERS_READ = (_AGENTS, "CLAUDE.md")
_OWN_FILE = {"claude-code": "CLAUDE.md", "gemini-cli": "GEMINI.md"}
_IMPORTS_AGENTS = re.compile(r"(?<![^\s\ufeff])@(?:\.\.?/)?AGENTS\.md\b")


def usual_files(agents: Set[str]) -> list[str]:
    """Name the files that these agents usually read, for a repository that we cannot see."""
    return sorted({_OWN_FILE.get(agent, _AGENTS) for agent in agents})


def files_for(draft: Draft, agents: Set[str]) -> set[Path]:
    """Choose the files that these agents read here. Files that we made never change the answer."""
    on_disk = Draft(draft.root)
    paths = set()
    for agent in agents:
        name = _OWN_FILE.get(agent, _AGENTS)
        for candidate in _READS.get(agent, _OTHERS_READ):
            text = on_disk.read(draft.locate(candidate))
            if text is not None and (candidate == name or not block.is_ours(text)):
                name = _AGENTS if _IMPORTS_AGENTS.search(text) else candidate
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
