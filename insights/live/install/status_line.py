"""The status line in Claude Code's settings."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from insights.live.install.changes import Changes
from insights.live.install.places import claude_settings
from insights.live.install.program import NAME, Program, is_written_by_us

_KEY = ("statusLine",)
# Without it the line stands still while the agent is idle. The cache's time left is shown in minutes.
_REFRESH_SECONDS = 30
_RUNS_OURS = re.compile(rf"""{NAME}["']? statusline\b""", re.IGNORECASE)


def add(changes: Changes, repository: Path | None, program: Program) -> None:
    """Set the status line, unless that would replace or hide someone's own."""
    files, command = claude_settings(repository), program.line("statusline")
    for file in files:
        if (entry := changes.get(file, _KEY, dict)) is not None and not _is_ours(entry):
            if not _RUNS_OURS.search(str(entry.get("command"))):
                changes.notes.append(
                    f"{file.path} has a status line of your own, which stays. "
                    f"To show ours in it, have it pipe the JSON that it reads to:\n  {command}"
                )
            remove(changes, repository)
            return
    if changes.get(files[0], _KEY):
        changes.set(files[0], (*_KEY, "command"), command)
    else:
        entry = {"type": "command", "command": command, "refreshInterval": _REFRESH_SECONDS}
        changes.set(files[0], _KEY, entry)


def remove(changes: Changes, repository: Path | None) -> None:
    file = claude_settings(repository)[0]
    if _is_ours(changes.get(file, _KEY)):
        changes.remove(file, _KEY)


def _is_ours(entry: object) -> bool:
    """A command that runs ours among other things is someone's own."""
    with suppress(ValueError):  # a quote is not closed
        if isinstance(entry, dict):
            return is_written_by_us(shlex.split(str(entry.get("command"))), "statusline")
    return False
