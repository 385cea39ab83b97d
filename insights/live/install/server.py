"""The MCP server in an agent's settings."""

from pathlib import Path
from typing import Any

from insights.live.guard.protocol import CLAUDE_CODE, CODEX, GEMINI_CLI
from insights.live.install.changes import Changes
from insights.live.install.places import servers_file
from insights.live.install.program import Program, is_written_by_us

# How each agent is told to pass on what the server needs from the environment. No value is ever written.
_PASSING_ON: dict[str, dict[str, object]] = {
    CLAUDE_CODE: {},  # it passes on all
    CODEX: {  # it passes on little but HOME and PATH
        "env_vars": [
            *("WHEELSPIN_TOKEN", "WHEELSPIN_DATABASE_URL", "WHEELSPIN_TIME_ZONE"),
            *("SSL_CERT_FILE", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
        ]
    },
    GEMINI_CLI: {"env": {"WHEELSPIN_TOKEN": "$WHEELSPIN_TOKEN"}},  # it holds back what looks like a secret
}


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
    start = {"command": program.path, "args": arguments}
    if changes.get(file, key):
        for name, value in start.items():
            changes.set(file, (*key, name), value)
    else:
        changes.set(file, key, start | _PASSING_ON[agent])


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
