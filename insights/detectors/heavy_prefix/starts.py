"""Measure what a run starts with."""

from collections import Counter
from itertools import takewhile
from zlib import crc32

from msgspec import Struct

from ingest.formats.shared.additions import ENVIRONMENT, OTHER_INSTRUCTIONS, PERMISSIONS, SYSTEM_PROMPT
from ingest.lazy import lazy
from ingest.trace import Sort
from insights.detectors.heavy_prefix.plain import tokenizer_of
from insights.ledger.segments import UNNAMED_PREFIX, Source
from insights.ledger.sizing import layout_of
from insights.text.quoting import HOME
from insights.timeline.timeline import Timeline

# A prompt's size is an estimate, whose error ends up in the prefix. Beyond this part of it, that could tell.
_LONGEST_PROMPT = 0.25
_SMALL_PART = 500  # tokens
# The agent's own, or too vague to act on.
_NOT_NAMED = {UNNAMED_PREFIX, SYSTEM_PROMPT.name, PERMISSIONS.name, ENVIRONMENT.name, OTHER_INSTRUCTIONS.name}
_INNER_WORKTREE = lazy(r"[/\\](?:\.worktrees?|\.claude[/\\]worktrees)[/\\]")


class Start(Struct, frozen=True, array_like=True):
    agent: str
    tokenizer: str
    at: float
    step: int  # the first that the model issued
    last_step: int
    calls: int  # that sent the prefix
    tokens: int
    parts: dict[str, int]  # those of its tokens that the log names
    person: int  # a checksum of the home folder that it ran in, or 0
    calls_mcp: bool
    in_worktree: bool  # one that lies inside the repository's own folder


def extract(timeline: Timeline, _: object) -> Start | None:
    """Give None where the first call does not show the prefix of a main conversation."""
    run, layout = timeline.run, layout_of(timeline)
    if run.parent_id or not run.steps or not layout.sends or timeline.inherited or timeline.inherited_calls:
        return None
    first = layout.sends[0].call
    call = run.calls[first]
    if not call.tokens or call.estimated or any(each.sort is Sort.HISTORY for each in call.added):
        return None
    parts = Counter[str]()
    for each in takewhile(lambda each: each.first == first, layout.context):
        if each.origin.source is Source.PREFIX:
            parts[each.origin.part] += each.tokens
    tokens = parts.total()
    if not tokens or call.tokens.context - tokens > _LONGEST_PROMPT * tokens:
        return None
    home = HOME.match(run.cwd or "")
    return Start(
        agent=run.agent,
        tokenizer=tokenizer_of(call.model or ""),
        at=call.at or 0,
        step=next((i for i, issuer in enumerate(timeline.call_of) if issuer == first), 0),
        last_step=max(len(timeline.steps) - 1, 0),
        calls=len(layout.sends),
        tokens=tokens,
        parts={name: size for name, size in parts.items() if size >= _SMALL_PART and name not in _NOT_NAMED},
        person=crc32(home[0].casefold().encode(errors="replace")) if home else 0,
        calls_mcp=any(each.origin.server for each in layout.context),
        in_worktree=bool(_INNER_WORKTREE.search(run.cwd or "")),
    )
