"""Which instruction files a rule goes in."""

import re
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

from ingest.trace.instructions import orders_in
from insights.detectors.shared.instructed import is_given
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
_CLAUDE, _PERSONAL = "CLAUDE.md", "CLAUDE.local.md"
# How a CLAUDE.md begins that we make beside an AGENTS.md, so that nobody's Claude Code stops reading that.
_IMPORTING = block.new_with(f"@{AGENTS_FILE}")
_IMPORTS_AGENTS = re.compile(r"(?<![^\s\ufeff])@(?:\.\.?/)?AGENTS\.md\b")
_FENCED = re.compile(
    r"^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL
)  # nothing in it is imported


def files_for(draft: Draft, agents: Set[str]) -> set[Path]:
    """Choose the files that these agents read here. Files that we made never change the answer."""
    paths = {draft.locate(_file_for(Draft(draft.root), agent)) for agent in agents}
    if any(path.name == _PERSONAL for path in paths):
        raise Refused(f"the instruction file is a link to {_PERSONAL}, which is one person's own")
    return paths


def _file_for(on_disk: Draft, agent: str) -> str:
    own = OWN_FILE.get(agent, AGENTS_FILE)
    is_claude = own == _CLAUDE
    for name in _READS.get(agent, _OTHERS_READ):
        if is_claude and name == AGENTS_FILE and _hides_agents_file(on_disk.root):
            return own
        text = on_disk.read(on_disk.locate(name))
        if text is not None and not block.is_ours(text):
            return AGENTS_FILE if _IMPORTS_AGENTS.search(_FENCED.sub("", text)) else name
        if text is not None and name == own:
            return own
    # A new CLAUDE.md would hide the AGENTS.md of a folder above.
    return AGENTS_FILE if is_claude and _is_above(on_disk.root, AGENTS_FILE) else own


def _hides_agents_file(root: Path) -> bool:
    """Whether Claude Code passes over AGENTS.md here, even with no CLAUDE.md in the repository."""
    return (root / _PERSONAL).is_file() or _is_above(root, _PERSONAL) or _is_above(root, _CLAUDE)


def _is_above(root: Path, name: str) -> bool:
    return any((folder / name).is_file() for folder in root.parents)


def files_lacking(draft: Draft, agents: Set[str], rule: str) -> set[Path]:
    """Choose the files for a rule, less those in which people have said the same."""
    return {
        path
        for path in files_for(draft, agents)
        if not is_given(rule, orders_in(block.without_rules(draft.read(path) or "")))
    }


def installed_ids(draft: Draft) -> set[str]:
    return {each for path in _existing(draft) for each in block.ids_in(draft.read(path) or "")}


def merge(draft: Draft, ids: Set[str], new: tuple[str, str] | None, into: Set[Path], force: bool) -> None:
    holding = {path for path in _existing(draft) if ids & block.ids_in(draft.read(path) or "")}
    for path in holding.union(into):
        text = draft.read(path)
        if text is None and path == draft.root / _CLAUDE and _has_own_agents_file(draft):
            text = _IMPORTING
        try:
            text = block.merged(text, ids, new if path in into else None, force)
        except Refused as refusal:
            raise Refused(f"{draft.name(path)}: {refusal}") from None
        draft.texts[path] = None if text and text.replace("\r\n", "\n") == _IMPORTING else text


def _has_own_agents_file(draft: Draft) -> bool:
    text = draft.read(draft.root / AGENTS_FILE)
    return text is not None and not block.is_ours(text)


def _existing(draft: Draft) -> Iterator[Path]:
    for name in _FILES:
        with suppress(Refused):  # we wrote nothing where such a link leads
            if draft.read(path := draft.locate(name)):
                yield path
