"""The hook's part in prompts, compactions, the ends of turns and the start of subagents."""

import time

from insights.live.guard import knowledge, marks, protocol
from insights.live.guard.marks import Mark
from insights.live.guard.protocol import Json, text
from insights.live.guard.state import SECOND, State


def prompted(agent: str, payload: Json, state: State, folder: str) -> Json | None:
    words, is_notice = text(payload, "prompt"), protocol.is_notice(payload)
    earlier = state.marks()
    mark = marks.prompt(_now(), words, is_notice, earlier, state.last_called())
    if mark is None or marks.starts_afresh(mark, earlier):
        state.forget()
    if mark is None:
        return None
    if mark.kind in (marks.PROMPT, marks.MIDWAY):
        state.take_held()
    if mark.kind == marks.MIDWAY:  # it may be a person's, so it is never refused
        return _closed(agent, payload, mark, state, folder, protocol.NUDGE)
    state.mark(mark)
    return None


def compacting(agent: str, payload: Json, state: State, folder: str, on_trip: str) -> Json | None:
    if text(payload, "trigger") != "auto":
        state.forget()
        return None
    return _closed(agent, payload, Mark(marks.COMPACTION, _now()), state, folder, on_trip)


def stopping(agent: str, payload: Json, state: State, folder: str, on_trip: str) -> Json | None:
    mark = marks.stop(_now(), protocol.last_reply(payload), payload.get("stop_hook_active") is True)
    return _closed(agent, payload, mark, state, folder, on_trip)


def _closed(agent: str, payload: Json, mark: Mark, state: State, folder: str, on_trip: str) -> Json | None:
    """Note the end of a turn or of a context, and answer if it goes on with a loop."""
    state.mark(mark)
    marked = [*(each for each in state.marks() if each.at < mark.at), mark]
    tuning = knowledge.of_project(folder, text(payload, "cwd")).tuning
    if not marks.may_close_loop(marked, tuning):
        return None
    from insights.live.guard import rounds, turn_response

    calls = [(at / SECOND, call) for at, call in state.all_calls()]
    if (loop := rounds.trip(calls, marked, agent, text(payload, "cwd") or None, tuning)) is None:
        return None
    state.mark(mark)
    if mark.kind != marks.COMPACTION:
        return turn_response.to_stop(agent, loop, folder, on_trip)
    return turn_response.to_compaction(agent, loop, state, folder, on_trip)


def started(agent: str, state: State, briefs: State) -> Json | None:
    state.forget()  # it may have run before
    state.mark(Mark(marks.START, _now()))
    return held_for(agent, protocol.STARTED, briefs)


def delegating(
    agent: str, payload: Json, state: State, briefs: State, folder: str, on_trip: str
) -> Json | None:
    """Note a brief, and answer if it is one that subagents only pass on.

    No event says which brief a subagent got. It is taken to be the last like one from before its start.
    """
    from insights.live.guard import relays

    brief, tuning = payload.get("tool_input"), knowledge.of_project(folder, text(payload, "cwd")).tuning
    gave, fewest = relays.terms_of(brief), relays.fewest_hops(tuning)
    mark = Mark(marks.BRIEF, _now(), " ".join(sorted(gave)), by=text(payload, "agent_id"))
    start = next((each.at for each in state.marks() if each.kind == marks.START), None)
    if start and not relays.has_worked(call.tool for _, call in state.all_calls()):
        earlier = briefs.marks()
        like = [
            each
            for each in earlier
            if each.at < start and relays.is_same_task(set(each.text.split()), gave, tuning)
        ]
        if like and all(each.by != mark.by for each in earlier):
            mark.hops = like[-1].hops + 1
    if mark.hops < fewest or relays.is_ignored(brief, tuning):
        briefs.mark(mark)
        return None
    from insights.live.guard import turn_response

    return turn_response.to_relay(agent, mark, fewest, briefs, folder, on_trip)


def held_for(agent: str, event: str, state: State) -> Json | None:
    """Say what could not be said to the agent at the event that tripped."""
    if (held := state.take_held()) is None:
        return None
    nudge, reason_to_stop = held
    return protocol.advise(event, nudge) | (protocol.stop(agent, reason_to_stop) if reason_to_stop else {})


def _now() -> float:
    return time.time_ns() / SECOND
