"""One reader for each trace format: bytes to runs. The format is recognised from the content."""

from ingest.formats import (
    atif,
    chat,
    claude_code,
    codex,
    copilot_cli,
    gemini_cli,
    langfuse,
    lookalikes,
    mini_swe_agent,
    opencode,
    openhands,
    otlp,
    pi,
    pushed,
    side_files,
    swe_agent,
)
from ingest.formats.plausible import make_plausible
from ingest.formats.source import Format, Source
from ingest.trace import Piece, Run, limits
from ingest.trace.limits import Unreadable

# Raise it when a reader gives other runs than before, so that unchanged files are read again.
VERSION = 2

# The first to recognise a file reads it. Chat comes late, because other formats hold message lists too.
FORMATS: dict[str, Format] = {
    module.FORMAT.name: module.FORMAT
    for module in (
        opencode,
        pushed,
        claude_code,
        codex,
        gemini_cli,
        copilot_cli,
        pi,
        swe_agent,
        mini_swe_agent,
        openhands,
        atif,
        otlp,
        langfuse,
        chat,
        lookalikes,
    )
}


def recognise(source: Source) -> Format:
    if reason := side_files.by_path(source):
        raise Unreadable(reason)
    # A database is queried, never read through.
    if source.size > limits.FILE_BYTES and not source.is_database:
        raise Unreadable(f"larger than the limit of {limits.FILE_BYTES // limits.GB} GB")
    for candidate in FORMATS.values():
        if candidate.recognises(source):
            return candidate
    reason = side_files.by_content(source) or source.fault
    raise Unreadable(reason or ("not a known trace format" if source.head else "empty file"))


def assemble(pieces: list[Piece]) -> Run | None:
    """The run that these pieces, all of one format and source id, make."""
    build = FORMATS[pieces[0].format].assemble
    run = build(pieces[0].source_id, sorted(pieces, key=lambda piece: piece.key)) if build else None
    return run and make_plausible(run)  # a pushed piece can hold anything
