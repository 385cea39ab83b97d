"""A package for each source, with its reader, usual folders and tool names; `shared` serves them all."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from ingest import actions
from ingest.actions.vocabulary import Vocabulary
from ingest.formats.shared.source import Source
from ingest.trace import Piece, Run, Step, limits
from ingest.trace.limits import Unreadable

if TYPE_CHECKING:
    from ingest.formats.shared.trace_file import TraceFile

# The first to recognise a file reads it.
_PACKAGES = (
    "opencode",  # first, so that no other reader takes its database for text
    "pushed",
    "claude_code",
    "codex",
    "gemini_cli",
    "copilot_cli",
    "pi",
    "swe_agent",
    "mini_swe_agent",
    "openhands",
    "atif",
    "otlp",
    "langfuse",
    "chat",  # late, because other formats hold message lists too
    "lookalikes",
)
SOURCES: dict[str, Source] = {
    source.name: source for source in (import_module(f"{__name__}.{name}").SOURCE for name in _PACKAGES)
}
# Chat logs and spans carry any agent's tool names, so a name means the same in every run.
VOCABULARY = Vocabulary.of(source.tools for source in SOURCES.values())

_SIDE_PATHS = {
    r"[^/]+\.(?:db|sqlite)-(?:wal|shm|journal)": "a database's journal, which is read through the database"
}
_SIDE_FIELDS: Mapping[tuple[str, ...], str] = {
    ("resolved_ids",): "SWE-bench grades, which are given to the trajectories imported with them"
}


def describe(step: Step, cwd: str | None = None) -> actions.Act:
    """Say what a step did, by the tool names of all sources. Paths inside `cwd` are given relative to it."""
    return actions.describe_step(step, cwd, VOCABULARY)


def label_of(agent: str) -> str:
    """Give an agent's name as people write it."""
    return SOURCES[agent].label if agent in SOURCES else agent


def recognise(file: "TraceFile") -> Source:
    """Find the source that reads a file. Raises `Unreadable`, with the reason, if there is none."""
    if reason := _side_file_by_path(file.name):
        raise Unreadable(reason)
    # A database is queried, never read through.
    if file.size > limits.FILE_BYTES and not file.is_database:
        raise Unreadable(f"larger than the limit of {limits.FILE_BYTES // limits.GB} GB")
    for source in SOURCES.values():
        if source.recognises(file):
            return source
    reason = _side_file_by_content(file) or file.fault
    raise Unreadable(reason or ("not a known trace format" if file.head else "empty file"))


def assemble(pieces: list[Piece]) -> Run | None:
    """Build the run that these pieces, all of one format and source id, make."""
    from ingest.formats.shared.plausible import make_plausible  # not at the top, for the hook's start-up time

    build = SOURCES[pieces[0].format].assemble
    run = build(pieces[0].source_id, sorted(pieces, key=lambda piece: piece.key)) if build else None
    return run and make_plausible(run)  # a pushed piece can hold anything


def _side_file_by_path(name: str) -> str | None:
    for patterns in (*(source.side_paths for source in SOURCES.values()), _SIDE_PATHS):
        for pattern, reason in patterns.items():
            if re.search(rf"(?:^|/){pattern}\Z", name):
                return reason
    return None


def _side_file_by_content(file: "TraceFile") -> str | None:
    found = file.first_entries[0].keys() if file.first_entries else set[str]()
    for fields in (*(source.side_fields for source in SOURCES.values()), _SIDE_FIELDS):
        for names, reason in fields.items():
            if found >= set(names):
                return reason
    return None
