"""What is kept of a project's instruction files: the lines that give an order or name a command."""

import re
from collections.abc import Iterator
from functools import lru_cache

# The files that a team shares. One such as CLAUDE.local.md is a person's own.
PROJECT_FILES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md")
KEPT_CHARACTERS = 16_000  # of one run's files; they are seldom longer
_LONGEST_LINE = 600  # a longer one explains, and holds any word by chance
_CACHED_CHARACTERS = 100_000  # every run of a project has the same files, and real ones are shorter
_ORDER = re.compile(
    r"`|\b(?:use|run|call|always|never|not|don['’]t|avoid|must|prefer|before)\b", re.IGNORECASE
)
_FENCE = re.compile(r"^[ \t]*```[^`\n]*$", re.MULTILINE)
_WRAP = re.compile(r"\n(?<=[^.:!?\n]\n)[ \t]*(?=[a-z])")  # a sentence goes on in the next line
_PROJECT_PART = "--- project-doc ---"  # Codex puts a person's own instructions before this


def orders_in(text: str) -> str:
    """Keep the lines that give an order or name a command. None is cut, so redaction sees each whole."""
    return (_cached if len(text) <= _CACHED_CHARACTERS else _kept)(text)


def _kept(text: str) -> str:
    kept, room = [], KEPT_CHARACTERS
    for line in _orders(text.rpartition(_PROJECT_PART)[2]):
        if len(line) <= _LONGEST_LINE and len(line) < room:
            kept.append(line)
            room -= len(line) + 1
    return "\n".join(kept)


_cached = lru_cache(maxsize=16)(_kept)


def _orders(text: str) -> Iterator[str]:
    for number, part in enumerate(_FENCE.split(text.replace("\r\n", "\n"))):
        is_code = number % 2
        for line in map(str.strip, (part if is_code else _WRAP.sub(" ", part)).splitlines()):
            if " " in line if is_code else _ORDER.search(line):
                yield line
