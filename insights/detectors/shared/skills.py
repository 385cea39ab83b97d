"""A skill's name, its place and its SKILL.md."""

import json
import re
from collections.abc import Iterable, Set

from ingest.lazy import lazy
from insights.detectors.fix import File
from insights.text.quoting import inert

CLAUDE_FOLDER = ".claude/skills"
SHARED_FOLDER = ".agents/skills"  # where Codex and Gemini CLI look
_NAME_CHARACTERS = 40
# Claude Code would put the skill's arguments here.
_PLACEHOLDER = lazy(r"\$(?=\d|ARGUMENTS)")


def skill_name(words: Iterable[str], insight_id: str) -> str:
    """Name a skill from these words. The start of the id keeps it apart from other skills."""
    name = ""
    for word in dict.fromkeys(re.findall("[a-z0-9]+", " ".join(words).lower())):
        if len(name + word) > _NAME_CHARACTERS:
            break
        name += f"{word}-"
    return f"{name or 'task-'}{insight_id[:4]}"


def skill_folders(name: str, agents: Set[str]) -> list[str]:
    places = {CLAUDE_FOLDER if agent == "claude-code" else SHARED_FOLDER for agent in agents}
    return [f"{place}/{name}" for place in sorted(places)]


def skill_files(
    name: str, agents: Set[str], description: str, lines: Iterable[str], forked: bool = False
) -> tuple[File, ...]:
    """Write a SKILL.md for each folder that these agents read. Trace text must come in backticks.

    Claude Code runs a `forked` skill in a subagent that has none of the conversation.
    """
    # A JSON string is valid YAML. Some readers take dashes anywhere for the end of the front matter.
    said = re.sub("-{3,}", "--", inert(description))
    body = "\n".join(_PLACEHOLDER.sub(r"\\$", inert(line)) for line in lines)
    context = "context: fork\n" if forked else ""
    text = f"---\nname: {name}\ndescription: {json.dumps(said, ensure_ascii=False)}\n{context}---\n\n{body}\n"
    return tuple(File(f"{folder}/SKILL.md", text) for folder in skill_folders(name, agents))


def numbered(steps: Iterable[str]) -> list[str]:
    return [f"{number}. {step}" for number, step in enumerate(steps, 1)]
