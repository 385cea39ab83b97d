"""What a hook would have heard of a recorded run, and what it would then have remembered."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from ingest.trace import Kind, Outcome, Run, Step
from insights.live.guard import marks
from insights.live.guard.marks import Mark
from insights.live.guard.protocol import CODEX, GEMINI_CLI
from insights.live.guard.rounds import Timed
from insights.live.guard.window import WINDOW, Call, bounded
from insights.timeline.notices import is_by_hand, is_notice, reads_as_nudge, stop_hook_in
from insights.timeline.stepless import stepless_calls
from insights.timeline.timeline import Timeline

# Seconds by which an event is put after the one before it, where the log gives both one time or none.
_TICK = 0.01


class Heard(NamedTuple):
    """An event, and the hook's memory just after it. The end of a turn has the turn's last step."""

    step: int
    kind: str
    calls: list[Timed]
    marked: list[Mark]

    def window(self) -> list[Call]:
        """Give the calls among which a loop is sought."""
        events = [
            *((at, marks.CALL) for at, _ in self.calls),
            *((each.at, each.kind) for each in self.marked),
        ]
        start = marks.start_of_calls(sorted(events)) if self.marked else 0
        return [call for at, call in self.calls if at >= start]


def hear(run: Run) -> Iterator[Heard]:
    """Give each call, compaction, end of a turn and prompt in mid-turn."""
    calls: list[Timed] = []
    marked: list[Mark] = []
    empty = stepless_calls(Timeline(run))
    at, forced = 0.0, False
    for number, (step, following) in enumerate(zip_longest(run.steps, run.steps[1:])):
        at = max(at + _TICK, (step.at or 0) + (step.seconds or 0))
        if step.kind is Kind.TOOL and step.outcome is not Outcome.DECLINED:
            calls = [*calls[1 - WINDOW :], (at, _call(step, marked[-1].at if marked else 0))]
            forced = forced and run.agent != GEMINI_CLI  # it forgets the block at the first call
            yield Heard(number, marks.CALL, calls, marked)
        elif step.kind is Kind.COMPACTION and run.agent != GEMINI_CLI:
            marked = [*marked[1 - WINDOW :], Mark(marks.COMPACTION, at)]
            yield Heard(number, marks.COMPACTION, calls, marked)
        elif step.kind is Kind.PROMPT and _is_announced(step, run.agent):
            notice = is_notice(step) and not is_by_hand(step) and run.agent != GEMINI_CLI
            # Without a clock, only its words can say that a prompt came too soon for a person.
            if step.at or reads_as_nudge(step.text):
                mark = marks.prompt(at, step.text, notice, marked, calls[-1][0] if calls else 0)
            else:
                mark = marks.prompt(at, step.text, notice, [], 0)
            if mark is None or marks.starts_afresh(mark, marked):
                calls, marked = [], []
            marked = [*marked[1 - WINDOW :], mark] if mark else []
            if mark and mark.kind == marks.MIDWAY:
                yield Heard(number, marks.MIDWAY, calls, marked)
        forced = forced or stop_hook_in(step) is not None
        if _ends_turn(step, following, number in empty):
            at += _TICK
            reply = step.text if step.kind is Kind.REPLY else ""
            marked, forced = [*marked[1 - WINDOW :], marks.stop(at, reply, forced)], False
            yield Heard(number, marks.STOP, calls, marked)


def _call(step: Step, since: float) -> Call:
    call = bounded(step.tool, step.arguments, step.result, step.outcome.value, step.seconds)
    call.turn, call.at, call.since = step.call or step.key, step.at, since
    return call


def _is_announced(prompt: Step, agent: str) -> bool:
    """Whether a prompt has an event. Only Gemini CLI has one for a stop hook's, as for a person's."""
    if not is_notice(prompt):
        return True
    if is_by_hand(prompt):
        return prompt.text.startswith("/compact")
    if stop_hook_in(prompt) is not None:
        return agent == GEMINI_CLI
    return agent not in (CODEX, GEMINI_CLI)


def _ends_turn(step: Step, following: Step | None, then_empty: bool) -> bool:
    """Whether the agent tried to stop after a step: with a reply, or with nothing."""
    if following is not None and following.kind is not Kind.PROMPT:
        return False
    is_blocked = (
        following is not None and stop_hook_in(following) is not None and step.kind is not Kind.PROMPT
    )
    return step.kind in (Kind.REPLY, Kind.THOUGHT) or then_empty or is_blocked
