"""The file in which each agent usually finds a project's instructions."""

from collections.abc import Set

AGENTS_FILE = "AGENTS.md"
OWN_FILE = {"claude-code": "CLAUDE.md", "gemini-cli": "GEMINI.md"}


def usual_files(agents: Set[str]) -> list[str]:
    """Name the files that these agents usually read, for a repository that we cannot see."""
    return sorted({OWN_FILE.get(agent, AGENTS_FILE) for agent in agents})
