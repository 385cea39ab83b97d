"""What a log shows going into each model call and coming out of it, before the bill gives it a size."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ingest.formats.shared.additions import REMINDERS
from ingest.trace import Addition, Author, Kind, ModelCall, Sort, Step
from ingest.trace.sizes import Sizes, tokens_in
from insights.ledger.amounts import share_out
from insights.ledger.conversation import side_calls
from insights.ledger.origins import key_of, origin_of
from insights.ledger.segments import NOTICES, REPLIES, THINKING, Origin, Source
from insights.timeline.timeline import Timeline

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
_PROMPT, _COMPACTION = Kind.PROMPT, Kind.COMPACTION  # an enum is slow to give its members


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
    sending = [
        i for i, call in enumerate(calls) if i not in beside and (not call.tokens or call.tokens.context)
    ]
    gaps = [Gap(index) for index in sending]
    following = [bisect_right(sending, index) for index in range(len(calls))]  # the gap after each call
    written: list[list[Entry]] = [[] for _ in calls]
    for number, (step, issuer) in enumerate(zip(steps, timeline.call_of, strict=True)):
        if issuer is not None and step.kind is not _PROMPT:
            written[issuer].append(_estimate(_own(step.kind, step.tool), number, sizes[number][0]))

    outputs = []
    for index, (call, own) in enumerate(zip(calls, written, strict=True)):
        estimate = sum_of(own)
        outputs.append(_output(call, own, estimate))
        if index not in beside and following[index] < len(gaps):
            is_final = call.tokens and call.tokens.output >= _CREDIBLE * estimate
            gaps[following[index]].entries += outputs[index] if is_final else own
    position = 0
    for number, (step, issuer) in enumerate(zip(steps, timeline.call_of, strict=True)):
        is_output = step.kind is not _PROMPT and step.kind is not _COMPACTION
        if issuer is None:
            while position < len(gaps):
                if written[sending[position]] or not _is_before(calls[sending[position]], step):
                    break
                position += 1
        elif issuer in beside and step.kind is not _COMPACTION:
            continue
        elif following[issuer] > position and step.kind is not _PROMPT:
            position = following[issuer]
        if position == len(gaps):
            break
        words, result = sizes[number]
        if issuer is None or not is_output:
            _note_words(gaps[position], timeline, number, words)
        if result is not None:
            _note_result(gaps[position], timeline, number, result)
    for gap in gaps:
        if added := calls[gap.call].added:
            _add(gap, added)
    return Logged(gaps, outputs, beside)


def sum_of(entries: Iterable[Entry]) -> int:
    tokens = 0
    for each in entries:  # for one or two, a generator would take most of the time
        tokens += each.tokens
    return tokens


@lru_cache(maxsize=1024)
def _origin(source: Source, part: str = "") -> Origin:
    return Origin(source, key_of(part))


@lru_cache(maxsize=1024)
def _own(kind: Kind, tool: str) -> Origin:
    return _origin(Source.OWN, tool if kind is Kind.TOOL else THINKING if kind is Kind.THOUGHT else REPLIES)


def _estimate(origin: Origin, step: int | None, tokens: int, text: str = "") -> Entry:
    images = text.count("[image") if text else 0
    return Entry(
        origin, step, tokens if tokens > 0 else 1, DENSEST * tokens + _WRAPPING + _LARGEST_IMAGE * images
    )


def _is_before(call: ModelCall, step: Step) -> bool:
    return call.at is not None and step.at is not None and call.at < step.at


def _output(call: ModelCall, written: list[Entry], estimate: int) -> list[Entry]:
    """Share a call's billed output among the steps that it issued, which have this `estimate` in all."""
    if call.tokens is None:
        return written
    billed = call.tokens.output
    if not written:
        return [Entry(_origin(Source.OWN), None, billed, billed, True)]
    if len(written) == 1 and billed <= _USUAL_DENSITY * estimate + _USUAL_WRAPPING:
        return [Entry(written[0].origin, written[0].step, billed, billed, True)]
    thoughts: list[Entry] = []
    shown: list[Entry] = []
    for each in written:
        (thoughts if each.origin == OWN_THINKING else shown).append(each)
    of_shown = sum_of(shown)
    visible = round(
        min(billed * of_shown / estimate, _USUAL_DENSITY * of_shown + _USUAL_WRAPPING * len(shown))
    )
    thoughts = thoughts or [Entry(OWN_THINKING, written[0].step, 1, None)]
    return _exactly(thoughts, billed - visible) + _exactly(shown, visible)


def _exactly(entries: list[Entry], whole: int) -> list[Entry]:
    """Share billed tokens among these entries, and leave out those that get none."""
    if len(entries) == 1:
        return [Entry(entries[0].origin, entries[0].step, whole, whole, True)] if whole else []
    shares = zip(entries, share_out(whole, [each.tokens for each in entries]), strict=True)
    return [Entry(each.origin, each.step, tokens, tokens, True) for each, tokens in shares if tokens]


def _note_words(gap: Gap, timeline: Timeline, number: int, words: int) -> None:
    """Add to a gap a step that is not the output of a model call."""
    step = timeline.steps[number]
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
    else:
        gap.entries.append(_estimate(_own(step.kind, step.tool), number, words))


def _note_result(gap: Gap, timeline: Timeline, number: int, tokens: int) -> None:
    step = timeline.steps[number]
    if reminder := _reminder_in(step.result or ""):
        gap.entries.append(_estimate(_origin(Source.INJECTED, REMINDERS.name), number, reminder))
    entry = _estimate(origin_of(step, timeline.acts[number]), number, tokens - reminder, step.result or "")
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
