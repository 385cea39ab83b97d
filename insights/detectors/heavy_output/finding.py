"""Find very large results, and count the model calls that carried them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from ingest.actions import Act, Action
from ingest.actions.syntax import parse
from ingest.trace import Step
from ingest.trace.unknown import GAP
from insights.detectors.base import Finding
from insights.ledger.claim import Claim
from insights.ledger.origins import programs_in
from insights.ledger.segments import Source
from insights.ledger.sizing import layout_of
from insights.text.phrases import clip, code
from insights.timeline.timeline import Timeline

# Their size is not the caller's to choose.
_UNASKED = (Action.DELEGATE, Action.PLAN, Action.ASK, Action.UNKNOWN)
_UNNAMED = "files of unknown name"

# A file or a diff is what the agent works on, and may be this many times as large as other output.
MATERIAL_ALLOWANCE = 2
# Source code, and a file that the run edits, is what the task is about.
SUBJECT_ALLOWANCE = 4
_SOURCE = re.compile(r"\.(?:py|[jt]sx?|go|rs|java|kt|swift|c|cc|cpp|h|cs|rb|php|exs?|scala|sh|ps1|vue)$")
_GENERATED = re.compile(r"\b(?:min|bundle|dist|build|vendor|node_modules|generated|gen|pb2?)\b")


class Thresholds(Struct, frozen=True):
    # Just under the size at which agents cut a command's output.
    min_tokens: Annotated[int, Meta(ge=1, description="Tokens that make a result very large")] = 7_000
    min_calls: Annotated[int, Meta(ge=1, description="Later model calls that must carry it")] = 10
    reasonable_tokens: Annotated[int, Meta(ge=0, description="Tokens of it that are not charged")] = 2_500
    min_carried: Annotated[int, Meta(ge=1, description="Its other tokens, times the later calls")] = 200_000


class Facts(Struct, frozen=True):
    action: Action
    name: str  # the file, the command's shape or the tool. Empty for a file whose name is not known
    call: str
    shell: bool
    agent: str
    tokens: int
    excess_tokens: int  # beyond the reasonable size: times `calls`, the tokens that a fix would save
    calls: int  # the later model calls that carried it


def find(timeline: Timeline, thresholds: Thresholds) -> Iterator[Finding[Facts]]:
    steps, layout = timeline.steps, layout_of(timeline)
    # Of a result that was cut, the part that stayed longest comes first.
    spans = {each.step: each for each in reversed(layout.context) if each.origin.source is Source.RESULT}
    calls = [send.call for send in layout.sends]
    for i, tokens in layout.result_tokens().items():
        act = timeline.acts[i]
        is_unasked = act.action in _UNASKED or (act.action is Action.EDIT and not act.command)
        if tokens < thresholds.min_tokens or i in timeline.inherited or is_unasked:
            continue
        carriers = bisect_right(calls, spans[i].last) - bisect_left(calls, spans[i].first)
        excess = tokens - thresholds.reasonable_tokens
        allowed = thresholds.min_tokens * _allowance(timeline, act)
        if (
            tokens >= allowed
            and carriers >= thresholds.min_calls
            and excess * carriers >= thresholds.min_carried
        ):
            facts = Facts(
                action=act.action,
                name=_name(steps[i], act),
                call=clip(act.command or act.target, 200),
                shell=bool(act.command),
                agent=timeline.run.agent,
                tokens=tokens,
                excess_tokens=excess,
                calls=carriers,
            )
            detail = f"{source(facts, 60)} gave about {tokens:,} tokens, which {carriers:,} calls carried"
            yield Finding(facts.name or _UNNAMED, (i,), detail, facts, Claim(carry=((i, excess),)))


def source(facts: Facts, width: int) -> str:
    """Name what gave the result, at the start of a sentence."""
    return code(facts.call, width) if facts.name else "A file whose name is not known"


def _allowance(timeline: Timeline, act: Act) -> int:
    if act.action is not Action.READ:
        return MATERIAL_ALLOWANCE if any(part.endswith(("diff", "git show")) for part in act.parts) else 1
    edited = {path for each in timeline.acts if each.action is Action.EDIT for path in each.paths}
    paths = act.paths or (act.target,)  # the ending of an unknown name may be known
    if any(path in edited or (_SOURCE.search(path) and not _GENERATED.search(path)) for path in paths):
        return SUBJECT_ALLOWANCE
    return MATERIAL_ALLOWANCE


def _name(step: Step, act: Act) -> str:
    if act.action is Action.READ and act.signature is None and (GAP in act.target or not act.paths):
        return ""
    if act.action is Action.READ and act.paths:
        return clip(", ".join(act.paths), 200)
    if act.action is Action.RUN:
        return act.shape
    return next(programs_in(parse(act.command), [Action.SEARCH]), act.shape) if act.command else step.tool
