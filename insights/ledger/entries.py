"""What a log shows going into each model call and coming out of it, before the bill gives it a size."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ingest.formats.shared.additions import REMINDERS
from ingest.trace import Addition, Author, Kind, ModelCall, Sort, Step
from ingest.trace.sizes import tokens_in
from insights.ledger.amounts import share_out
from insights.ledger.conversation import context_of, side_calls
from insights.ledger.origins import key_of, origin_of
from insights.ledger.segments import NOTICES, REPLIES, THINKING, Origin, Source
from insights.timeline.timeline import Timeline

Sizes = tuple[int, int | None]  # as `ingest.trace.sizes.sizes_of` gives them

# No real text is denser than this many times its estimate, which is 1.3 bytes a token.
DENSEST = 3
# What wraps a message, at most: its role and ids, and the header that an agent puts on each result.
_WRAPPING = 200
_LARGEST_IMAGE = 5000
# A tool call or reply, as it is usually billed. Output beyond that was thinking, which logs often leave out.
_USUAL_DENSITY, _USUAL_WRAPPING = 1.5, 30
# Claude Code logs many a count of output before it is final. One under this part of the estimate is not.
_CREDIBLE = 0.5
_LOAD_TOOLS = ("toolsearch", "tool_search")  # the definitions that they bring in are not logged as text
OWN_THINKING = Origin(Source.OWN, THINKING)


class Entry(Struct, frozen=True, gc=False):
    """Something that went into the context."""

    origin: Origin
    step: int | None
    tokens: int  # an estimate, unless it is `exact`
    most: int | None  # that it can have been; None where the log does not hold its text
    exact: bool = False


class Gap(Struct):
    """What was logged before a model call of the conversation, since the one before."""

    call: int
    entries: list[Entry] = []
    compaction: int | None = None  # the position in `entries` of the last one's summary
    cleared: list[int] | None = None  # as `Step.cleared`, by number
    new_turn: bool = False
    history: int | None = None  # the tokens of an earlier conversation, or 0 for an unknown number

    @property
    def clears(self) -> bool:
        """Whether the log says that something left the context."""
        return self.compaction is not None or self.cleared is not None


class Logged(NamedTuple):
    gaps: list[Gap]
    outputs: list[list[Entry]]  # of each model call. They add up to its bill, if it has one
    beside: set[int]  # the calls that are no part of the conversation


def logged(timeline: Timeline, sizes: Sequence[Sizes]) -> Logged:
    calls, steps = timeline.run.calls, timeline.steps
    beside = side_calls(timeline)
    sending = [i for i, call in enumerate(calls) if i not in beside and (context_of(call) or not call.tokens)]
    gaps = [Gap(index) for index in sending]
    written: dict[int, list[Entry]] = defaultdict(list)
    for number, (step, issuer) in enumerate(zip(steps, timeline.call_of, strict=True)):
        if issuer is not None and step.kind is not Kind.PROMPT:
            written[issuer].append(_estimate(_origin(Source.OWN, _part(step)), number, sizes[number][0]))
    outputs = [_output(call, written.get(index, [])) for index, call in enumerate(calls)]

    for index, call in enumerate(calls):
        if index not in beside and (following := bisect_right(sending, index)) < len(gaps):
            own = written.get(index, [])
            is_final = call.tokens and call.tokens.output >= _CREDIBLE * sum(each.tokens for each in own)
            gaps[following].entries += outputs[index] if is_final else own
    position = 0
    for number, (step, issuer) in enumerate(zip(steps, timeline.call_of, strict=True)):
        if issuer in beside and step.kind is not Kind.COMPACTION:
            continue
        if issuer is not None and step.kind is not Kind.PROMPT:
            position = max(position, bisect_right(sending, issuer))
        while issuer is None and position < len(gaps):
            if sending[position] in written or not _is_before(calls[sending[position]], step):
                break
            position += 1
        if position < len(gaps):
            _note(gaps[position], timeline, number, sizes[number])
    for gap in gaps:
        _add(gap, calls[gap.call].added)
    return Logged(gaps, outputs, beside)


@lru_cache(maxsize=1024)
def _origin(source: Source, part: str = "") -> Origin:
    return Origin(source, key_of(part))


def _part(step: Step) -> str:
    return step.tool if step.kind is Kind.TOOL else THINKING if step.kind is Kind.THOUGHT else REPLIES


def _estimate(origin: Origin, step: int | None, tokens: int, text: str = "") -> Entry:
    most = DENSEST * tokens + _WRAPPING + _LARGEST_IMAGE * text.count("[image")
    return Entry(origin, step, max(tokens, 1), most)


def _is_before(call: ModelCall, step: Step) -> bool:
    return call.at is not None and step.at is not None and call.at < step.at


def _output(call: ModelCall, written: list[Entry]) -> list[Entry]:
    """Share a call's billed output among the steps that it issued."""
    if call.tokens is None:
        return written
    billed = call.tokens.output
    if not written:
        return [Entry(_origin(Source.OWN), None, billed, billed, True)]
    if len(written) == 1 and billed <= _USUAL_DENSITY * written[0].tokens + _USUAL_WRAPPING:
        return [Entry(written[0].origin, written[0].step, billed, billed, True)]
    thoughts = [each for each in written if each.origin == OWN_THINKING]
    shown = [each for each in written if each.origin != OWN_THINKING]
    estimate = sum(each.tokens for each in shown)
    in_proportion = billed * estimate / sum(each.tokens for each in written)
    visible = round(min(in_proportion, _USUAL_DENSITY * estimate + _USUAL_WRAPPING * len(shown)))
    thoughts = thoughts or [Entry(OWN_THINKING, written[0].step, 1, None)]
    return [
        Entry(each.origin, each.step, tokens, tokens, True)
        for entries, whole in ((thoughts, billed - visible), (shown, visible))
        for each, tokens in zip(entries, share_out(whole, [e.tokens for e in entries]), strict=True)
        if tokens
    ]


def _note(gap: Gap, timeline: Timeline, number: int, sizes: Sizes) -> None:
    """Add to a gap what a step brought in, other than the output of a model call."""
    step, (words, result) = timeline.steps[number], sizes
    if step.kind is Kind.COMPACTION and step.cleared is not None:
        gap.cleared = gap.cleared or []
        gap.cleared += (timeline.number_of[key] for key in step.cleared if key in timeline.number_of)
    elif step.kind is Kind.COMPACTION:
        gap.compaction = len(gap.entries)
        summary = _estimate(_origin(Source.SUMMARY), number, words)
        gap.entries.append(summary if words else replace(summary, most=None))
    elif step.kind is Kind.PROMPT:
        origin = (
            _origin(Source.INJECTED, NOTICES) if step.author is Author.HARNESS else _origin(Source.PROMPT)
        )
        gap.entries.append(_estimate(origin, number, words, step.text))
        gap.new_turn = True
    elif timeline.call_of[number] is None:
        gap.entries.append(_estimate(_origin(Source.OWN, _part(step)), number, words))
    if result is not None:
        if reminder := _reminder_in(step.result or ""):
            gap.entries.append(_estimate(_origin(Source.INJECTED, REMINDERS.name), number, reminder))
        entry = _estimate(
            origin_of(step, timeline.acts[number]), number, result - reminder, step.result or ""
        )
        gap.entries.append(replace(entry, most=None) if step.tool.lower() in _LOAD_TOOLS else entry)


def _reminder_in(result: str) -> int:
    """Estimate the tokens of a reminder that the agent put at the end of a result."""
    if not result[-_WRAPPING:].rstrip().endswith("</system-reminder>"):
        return 0
    start = result.rfind("<system-reminder>")
    return tokens_in(result[start:]) if start >= 0 else 0


def _add(gap: Gap, additions: Sequence[Addition]) -> None:
    for addition in additions:
        if addition.sort is Sort.HISTORY:
            gap.history = (gap.history or 0) + addition.tokens
        else:
            source = Source.PREFIX if addition.sort is Sort.INSTRUCTIONS else Source.INJECTED
            gap.entries.append(_estimate(_origin(source, addition.name), None, addition.tokens))
