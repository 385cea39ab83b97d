"""Find the subagents that only pass their brief on, and join them into chains."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Annotated
from zlib import crc32

from msgspec import Meta, Struct

from ingest.actions import Action
from ingest.trace import Author, Kind, Outcome, Step
from ingest.trace.unknown import holds_unknown
from insights.detectors.base import Finding
from insights.detectors.subagent_relay.narrowing import is_other_task, names_new_code, picks_from_list
from insights.ledger.claim import Claim
from insights.text.phrases import clip
from insights.timeline.briefs import COMPARED, brief_in, share_kept, subject, terms
from insights.timeline.news import SUBSTANTIAL
from insights.timeline.progress import failed
from insights.timeline.tasks import name_words
from insights.timeline.timeline import Timeline

_NO_WORK = (Action.DELEGATE, Action.PLAN, Action.POLL, Action.WAIT)
# In the names of tools that load instructions, close a subagent, or end a turn with its report.
_ERRANDS = frozenset({"skill", "agent", "subagent", "handback", "finish", "complete", "final"})
# A reply with this share of its terms from what the subagent was told only passes a report back.
_RETOLD = 0.5
# So many subagents in a row that do nothing are too many, however they narrow the task down.
_TOO_MANY = 4
_QUOTED = 120


class Thresholds(Struct, frozen=True):
    min_relays: Annotated[int, Meta(ge=1, description="Subagents in a chain that only pass the task on")] = 2
    min_overlap: Annotated[
        float, Meta(ge=0, le=1, description="Share of the shorter brief's words that the other has too")
    ] = 0.3


class Relay(Struct, frozen=True):
    """A subagent's run in which it only passed its brief on."""

    agent: str
    source_id: str
    parent_id: str
    child: str | None
    steps: tuple[int, ...]
    brief: str
    # Checksums of the briefs that it got and gave, which join a chain whose log names no children.
    got: int
    gave: int
    # What those briefs are about.
    got_terms: tuple[str, ...] = ()
    gave_terms: tuple[str, ...] = ()
    names_code: bool = False  # the brief that it gave names a file or a function of its own


class Facts(Struct, frozen=True):
    agent: str
    brief: str  # that this subagent was given
    position: int  # in its chain, from 1
    relays: int  # in that chain


def extract(timeline: Timeline, thresholds: Thresholds) -> Relay | None:
    run, steps = timeline.run, timeline.steps
    if not run.parent_id or not all(_is_no_work(timeline, i) for i in timeline.tool_steps):
        return None
    handed = [i for i in timeline.tool_steps if _starts_subagent(timeline, i)]
    if len(handed) != 1:
        return None
    call = steps[handed[0]]
    got = next((step.text for step in reversed(steps[: handed[0]]) if _is_brief(step)), "")
    gave = brief_in(call.arguments)
    if holds_unknown(got) and holds_unknown(gave):
        return None
    ours, theirs = terms(got[:COMPARED]), terms(gave[:COMPARED])
    own = tuple(i for i in range(len(steps)) if i not in timeline.inherited)
    overlap = max(share_kept(ours, theirs), share_kept(theirs, ours))
    if overlap < thresholds.min_overlap or _writes([steps[i] for i in own]):
        return None
    if picks_from_list(got[:COMPARED], gave[:COMPARED]):
        return None
    return Relay(
        run.agent,
        run.source_id,
        run.parent_id,
        call.child,
        own,
        brief=clip(got, _QUOTED),
        got=_checksum(got),
        gave=_checksum(gave),
        got_terms=tuple(sorted(subject(got))),
        gave_terms=tuple(sorted(subject(gave))),
        names_code=names_new_code(got[:COMPARED], gave[:COMPARED]),
    )


def _checksum(brief: str) -> int:
    return crc32(brief.strip().encode(errors="replace"))


def _is_brief(step: Step) -> bool:
    return step.kind is Kind.PROMPT and step.author is not Author.HARNESS


def _is_no_work(timeline: Timeline, index: int) -> bool:
    step, action = timeline.steps[index], timeline.acts[index].action
    is_errand = action is Action.CALL and not _ERRANDS.isdisjoint(name_words(step.tool))
    return action in _NO_WORK or is_errand or step.child is not None


def _starts_subagent(timeline: Timeline, index: int) -> bool:
    step, act = timeline.steps[index], timeline.acts[index]
    if act.action is not Action.DELEGATE:
        return step.child is not None and act.action is Action.CALL
    return step.child is not None or not (step.outcome is Outcome.DECLINED or failed(step, act))


def _writes(steps: list[Step]) -> bool:
    """Whether a subagent wrote something of substance that it had not been told."""
    told = terms("\n".join(step.text if step.kind is Kind.PROMPT else step.result or "" for step in steps))
    return any(
        step.kind is Kind.REPLY
        and len(step.text) >= SUBSTANTIAL
        and share_kept(terms(step.text), told) < _RETOLD
        for step in steps
    )


def compare(relays: Mapping[int, Relay], thresholds: Thresholds) -> Iterator[tuple[int, Finding[Facts]]]:
    for chain in _chains(relays):
        if len(chain) >= thresholds.min_relays and not _narrows([relays[run] for run in chain]):
            for position, run in enumerate(chain, 1):
                relay = relays[run]
                detail = f"Subagent {position:,} of {len(chain):,} in a chain that only passed the task on"
                facts = Facts(relay.agent, relay.brief, position, len(chain))
                yield run, Finding(relay.agent, relay.steps, detail, facts, Claim(steps=relay.steps))


def _narrows(chain: list[Relay]) -> bool:
    """Whether a short chain ends in another task than it began with, and is not mostly one brief."""
    if len(chain) >= _TOO_MANY or sum(each.got_terms == each.gave_terms for each in chain) > 1:
        return False
    return is_other_task(
        set(chain[0].got_terms), set(chain[-1].gave_terms), any(each.names_code for each in chain)
    )


def _chains(relays: Mapping[int, Relay]) -> Iterator[list[int]]:
    following = _links(relays)
    for run in sorted(relays.keys() - following.values()):
        chain = [run]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        yield chain


def _links(relays: Mapping[int, Relay]) -> dict[int, int]:
    """Map each relay to the one that it started. None is started by two, so no chain runs into a circle."""
    by_id = {(relay.agent, relay.source_id): run for run, relay in relays.items()}
    starter: dict[int, int] = {}
    # Some logs give every subagent the main run for a parent. There the brief says who started it.
    unnamed: dict[tuple[str, str, int], list[int]] = defaultdict(list)
    for run, relay in relays.items():
        if (child := by_id.get((relay.agent, relay.child or ""))) is not None:
            starter[child] = run
    for run, relay in relays.items():
        if run not in starter:
            if (parent := by_id.get((relay.agent, relay.parent_id))) is not None:
                starter[run] = parent
            elif earlier := unnamed[relay.agent, relay.parent_id, relay.got]:
                starter[run] = earlier.pop()
        if relay.child is None:
            unnamed[relay.agent, relay.parent_id, relay.gave].append(run)
    return {parent: child for child, parent in starter.items()}
