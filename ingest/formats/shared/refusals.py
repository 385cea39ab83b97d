"""A run that was read and not stored."""

from typing import TypedDict

from ingest.formats.shared.values import hash_of
from ingest.trace import Piece, Run


class Refusal(TypedDict):
    """Why a run was not stored. It holds nothing of the run, which may have been deleted."""

    run: str  # its `mark_of`, by which a sender knows it
    reason: str
    deleted: bool  # so sending it again will not help


def mark_of(item: Run | Piece) -> str:
    """Hash what identifies a run, or the run of a piece."""
    if isinstance(item, Piece):
        return hash_of(item.format, item.source_id)
    if item.label and not item.label_is_unique:  # another conversation may have its id
        said = [(step.text, step.result) for step in item.steps]
        return hash_of(item.agent, item.source_id, said)
    return hash_of(item.agent, item.source_id)


def fault(doing: str, error: Exception) -> str:
    """Word an unforeseen error. Its own message may quote a trace."""
    if isinstance(error, MemoryError):
        return "too large for the memory that there is"
    return f"{doing} failed with {type(error).__name__}, which is a fault in Wheelspin"
