"""The MCP server in an agent's settings."""

from pathlib import Path
from typing import Any

from insights.live.guard.protocol import CODEX, GEMINI_CLI
from insights.live.install.changes import Changes
from insights.live.install.places import servers_file
from insights.live.install.program import Program, is_written_by_us

_TOKEN = "WHEELSPIN_TOKEN"
# What the server needs to reach its store or the team. Claude Code passes on its whole environment,
# Gemini CLI all but what looks like a secret, and Codex little but the variables that are listed.
_VARIABLES = [
    *(_TOKEN, "WHEELSPIN_DATABASE_URL", "WHEELSPIN_TIME_ZONE"),
    *("SSL_CERT_FILE", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
]


def add(changes: Changes, agent: str, repository: Path | None, program: Program, address: str | None) -> None:
    """Register the server, unless someone's own has its name. In ours, the keys that people added stay."""
    file, key = servers_file(agent, repository), _key(agent)
    # A repository's server overrides the user's of the same name.
    for level in (file, servers_file(agent, None)):
        if (entry := changes.get(level, key, dict)) is not None and not _is_ours(entry):
            changes.notes.append(f"{level.path} has a server of your own named wheelspin, which stays.")
            remove(changes, agent, repository)
            return
    arguments = program.arguments("mcp", "--server", address) if address else program.arguments("mcp")
    if changes.get(file, key):
        changes.set(file, (*key, "command"), program.path)
        changes.set(file, (*key, "args"), arguments)
    else:
        changes.set(file, key, {"command": program.path, "args": arguments})
    if agent == CODEX:
        listed = changes.get(file, (*key, "env_vars"), list) or []
        changes.set(file, (*key, "env_vars"), listed + [name for name in _VARIABLES if name not in listed])
    if agent == GEMINI_CLI and address:
        changes.set(file, (*key, "env", _TOKEN), f"${_TOKEN}")
        changes.notes.append(
            f"`gemini mcp add` and `gemini mcp remove` put the value of ${_TOKEN} into {file.path}. "
            "Run this command again after them, to take it out."
        )


def remove(changes: Changes, agent: str, repository: Path | None) -> None:
    file, key = servers_file(agent, repository), _key(agent)
    if _is_ours(changes.get(file, key)):
        changes.remove(file, key)


def _key(agent: str) -> tuple[str, str]:
    return "mcp_servers" if agent == CODEX else "mcpServers", "wheelspin"


def _is_ours(entry: Any) -> bool:
    match entry:
        case {"command": command, "args": list(arguments)}:
            return is_written_by_us([command, *arguments], "mcp")
    return False
