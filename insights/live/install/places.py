"""The files from which each agent reads its settings. With no repository, they are the user's own."""

import os
from pathlib import Path
from typing import NamedTuple

from insights.live.guard.protocol import AGENTS, CLAUDE_CODE, CODEX, GEMINI_CLI

_FOLDERS = {CLAUDE_CODE: ".claude", CODEX: ".codex", GEMINI_CLI: ".gemini"}


class File(NamedTuple):
    path: Path
    comments: bool = False  # whether the agent allows them in this JSON
    private: bool = False  # it holds much besides settings, so only our keys may be shown


def agents_found() -> list[str]:
    return [agent for agent in AGENTS if _folder(agent, None).is_dir()]


def hooks_file(agent: str, repository: Path | None) -> File:
    if agent == CLAUDE_CODE:
        return claude_settings(repository)[0]
    if agent == CODEX:
        return File(_folder(agent, repository) / "hooks.json")
    return File(_folder(agent, repository) / "settings.json", comments=True)


def servers_file(agent: str, repository: Path | None) -> File:
    if agent == CODEX:
        return File(_folder(agent, repository) / "config.toml")
    if agent == GEMINI_CLI:
        return hooks_file(agent, repository)
    if repository:
        return File(repository / ".mcp.json")
    former = _folder(agent, None) / ".config.json"  # which Claude Code prefers, where an old release left it
    usual = _named_by("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    return File(former if former.exists() else usual, private=True)


def claude_settings(repository: Path | None) -> list[File]:
    """Give the file to write, and then those that it overrides."""
    own = File(_folder(CLAUDE_CODE, None) / "settings.json")
    if not repository:
        return [own]
    folder = _folder(CLAUDE_CODE, repository)
    # Our commands hold this machine's paths, so they are not for the team's file.
    return [File(folder / "settings.local.json"), File(folder / "settings.json"), own]


def _folder(agent: str, repository: Path | None) -> Path:
    name = _FOLDERS[agent]
    if repository:
        return repository / name
    if agent == GEMINI_CLI:
        return _named_by("GEMINI_CLI_HOME", Path.home()) / name
    return _named_by("CODEX_HOME" if agent == CODEX else "CLAUDE_CONFIG_DIR", Path.home() / name)


def _named_by(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
