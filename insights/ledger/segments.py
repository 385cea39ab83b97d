"""A run's context as a stack of segments. It holds tokens, and no prices."""

from collections import Counter
from enum import StrEnum

from msgspec import Struct

# Parts of a source that are no tool, and that no log names.
THINKING = "thinking"
REPLIES = "replies"
NOTICES = "notices"
UNNAMED_PREFIX = "system and tools"
HISTORY = "earlier history"
SIDE_CALLS = "side calls"
FEES = "fees"
AFTER_COMPACTION = "after a compaction"


class Source(StrEnum):
    PREFIX = "prefix"
    PROMPT = "prompt"
    INJECTED = "injected"
    RESULT = "result"
    OWN = "own"
    SUMMARY = "summary"
    UNLOGGED = "unlogged"
    OUTPUT = "output"


class Origin(Struct, frozen=True, array_like=True, omit_defaults=True):
    """What brought a segment in. Only a result has more than a source and a part."""

    source: Source
    part: str = ""  # a tool, or another part of the source
    server: str = ""
    command: str = ""
    files: tuple[str, ...] = ()


class Segment(Struct, array_like=True, gc=False):
    origin: Origin
    step: int | None
    tokens: int
    # The indexes of the first and last model call that sent it.
    first: int
    last: int


class Send(Struct, array_like=True):
    """A model call of the conversation, and the context that it sent."""

    call: int
    tokens: int
    kept: int  # those of them that the call before it sent too
    afresh: bool  # it is the first of the run, or after a compaction


class Layout(Struct):
    """Where each token of a run came from."""

    sends: list[Send]
    context: list[Segment]  # in the order of the stack. Each is in all sends from its first call to its last
    apart: list[Segment]  # each is of one call: its output, or the input of a call beside the conversation

    def result_tokens(self) -> Counter[int]:
        """Give the size of each step's result, with the parts that were cut from it later."""
        sizes: dict[int, int] = {}
        result = Source.RESULT
        for segment in self.context:
            if segment.origin.source is result and segment.step is not None:
                sizes[segment.step] = sizes.get(segment.step, 0) + segment.tokens
        return Counter(sizes)
