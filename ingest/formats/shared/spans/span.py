"""A span, cut down to what a run is built from. OTLP spans and Langfuse observations both become one."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ingest.trace import Addition, Kind, ModelCall, Piece, Tokens

# Reasons in `TraceFile.notes`.
NO_ID = "spans that lack a valid trace id or span id"
TOO_DEEP = "spans that are nested too deeply"


class Role(StrEnum):
    MODEL = "model"
    TOOL = "tool"
    WRAPPER = "wrapper"  # an agent, a chain or a workflow
    PLAIN = "plain"  # such as an HTTP request: it only links its children to its parent


class Content(Struct, omit_defaults=True):
    """Something said, a tool call, or (with `result`) a tool's answer."""

    kind: Kind
    text: str = ""
    tool: str = ""
    id: str | None = None
    arguments: Any = None
    result: str | None = None
    failed: bool = False


class Span(Struct, omit_defaults=True):
    """One span. Every model span repeats the history, so only what is new in its input is kept."""

    role: Role = Role.PLAIN
    id: str = ""
    parent: str | None = None
    start: float = 0
    end: float = 0
    name: str | None = None
    service: str | None = None
    scope: str | None = None  # the library that recorded it
    error: str | None = None
    prompt: str | None = None  # the last user message
    follow_up: bool = False  # the prompt answers a reply
    prompts: int = 0  # how many user messages the input holds
    results: list[Content] = []  # those after the last reply
    instructions: tuple[Addition, ...] = ()  # the sizes of its system prompt and tools
    output: list[Content] = []
    ran: Content | None = None  # of a tool span
    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    usage: Tokens | None = None
    cost: float | None = None
    reasoning: int = 0
    # Whether the span's own count of output left the reasoning out, so that it was added to `usage`.
    reasoning_apart: bool | None = None
    tier: str | None = None
    searches: int = 0
    side_calls: list[ModelCall] = []

    @property
    def order(self) -> tuple[float, float, str]:
        return self.start, self.end, self.id

    @property
    def requests(self) -> list[Content]:
        return [part for part in self.output if part.kind is Kind.TOOL]


def piece_of(format_name: str, trace_id: str, span: Span) -> Piece:
    """A span that has ended outranks a copy that was taken while it ran."""
    return Piece(format_name, trace_id, span.id, msgspec.to_builtins(span), span.end)


def spans_of(pieces: Sequence[Piece]) -> list[Span]:
    """Give the best copy of each span."""

    def rank(piece: Piece) -> tuple[float, int, bytes]:
        data = msgspec.json.encode(piece.data, order="sorted")
        return piece.revision, len(data), data

    best: dict[str, Piece] = {}
    for piece in pieces:
        best[piece.key] = max(piece, best[piece.key], key=rank) if piece.key in best else piece
    # The key counts as the id, whatever a pushed piece says.
    return [replace(msgspec.convert(piece.data, Span), id=key) for key, piece in best.items()]
