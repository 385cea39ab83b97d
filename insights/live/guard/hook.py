"""`wheelspin guard hook`: one event from an agent on standard input, and at most one answer."""

import json
import os
import sys
import time

from insights.live.guard import knowledge, protocol, suspicion, turn_events
from insights.live.guard.protocol import Json, text
from insights.live.guard.state import SECOND, State
from insights.live.guard.thinking import thoughts_at_end
from insights.live.guard.window import WINDOW, Call
from insights.live.options import home_in, options_in

_MAX_PAYLOAD = 32 * 2**20  # bytes. A larger one is let through unread


def run(arguments: list[str]) -> None:
    """Answer one event. It never fails, even on wrong use: to an agent, status 2 means "block the call"."""
    try:
        options = options_in(arguments)
        payload = json.loads(sys.stdin.buffer.read(_MAX_PAYLOAD).decode("utf-8-sig", "replace"))
        if options["--agent"] in protocol.AGENTS:
            folder = os.path.join(home_in(options), "guard")
            reply = answer(options["--agent"], payload, folder, options.get("--on-trip", protocol.NUDGE))
            if payload.get("hook_event_name") in protocol.PROMPTED:
                from insights.live.guard import cold_start

                reply = cold_start.added_to(reply, payload, folder, options)
            if reply:
                os.write(sys.stdout.fileno(), json.dumps(reply).encode() + b"\n")
    except Exception:
        if os.environ.get("WHEELSPIN_LOG_LEVEL", "").lower() == "debug":
            sys.excepthook(*sys.exc_info())


def answer(agent: str, payload: Json, folder: str, on_trip: str) -> Json | None:
    name, session = text(payload, "hook_event_name"), text(payload, "session_id")
    if not session:
        return None
    # A subagent reports its parent's session.
    state = State(folder, json.dumps([agent, session, text(payload, "agent_id")]))
    briefs = State(folder, json.dumps([agent, session]))  # those that any of its agents gave out
    if name == protocol.ENDED:
        state.forget()
        briefs.forget()
    elif name in protocol.PROMPTED:
        return turn_events.prompted(agent, payload, state, folder)
    elif name == protocol.COMPACTING:
        return turn_events.compacting(agent, payload, state, folder, on_trip)
    elif name in protocol.STOPPING:
        return turn_events.stopping(agent, payload, state, folder, on_trip)
    elif name == protocol.STARTED:
        return turn_events.started(agent, state, briefs)
    elif name in protocol.BEFORE and (tool := text(payload, "tool_name")):
        refusal = _before(agent, payload, state, on_trip)
        if refusal or tool not in protocol.DELEGATING:
            return refusal
        return turn_events.delegating(agent, payload, state, briefs, folder, on_trip)
    elif name in protocol.AFTER and text(payload, "tool_name"):
        return _after(agent, payload, state, folder, on_trip)
    elif name == protocol.BATCH:
        rejected = protocol.rejected(payload)
        for each in rejected:  # they were asked for together, so they are one try
            state.begin(_call_id(each))
        replies = [_after(agent, each, state, folder, on_trip) for each in rejected]
        return next(filter(None, replies), None)
    return None


def _before(agent: str, payload: Json, state: State, on_trip: str) -> Json | None:
    """Decide whether to refuse a call.

    Only a call of the loop that the latest call tripped on is refused. Any other may be the way out.
    """
    calls = state.calls(_prompt(payload)) if on_trip in (protocol.BLOCK, protocol.STOP) else []
    if calls and (loop := calls[-1][1].loop):
        from insights.live.guard import response

        if reply := response.refusal(agent, payload, loop, on_trip):
            return reply
    state.begin(_call_id(payload))
    return None


def _after(agent: str, payload: Json, state: State, folder: str, on_trip: str) -> Json | None:
    call, prompt = protocol.call_of(agent, payload), _prompt(payload)
    began, ended = state.began(_call_id(payload)), time.time_ns()
    if call.outcome == "declined":
        return None
    call.turn, call.since = str(ended), state.last_marked()
    if began and call.seconds is None:
        call.seconds = (ended - began) / SECOND
    call.at = ended / SECOND - (call.seconds or 0)
    # It is kept before the others are read, so that the last of several parallel hooks sees them all.
    state.keep(ended, prompt, call)
    earlier = [(at, each) for at, each in state.calls(prompt) if at != ended][1 - WINDOW :]
    if together := [each.turn for at, each in earlier if began and at > began]:
        call.turn = min(call.turn, *together)
    calls = [*(each for _, each in earlier), call]
    reply = _judge(agent, payload, calls, folder, on_trip)
    if together or call.told:
        state.keep(ended, prompt, call)
    return reply or turn_events.held_for(agent, text(payload, "hook_event_name"), state)


def _judge(agent: str, payload: Json, calls: list[Call], folder: str, on_trip: str) -> Json | None:
    cwd = text(payload, "cwd")
    known, way_out = knowledge.of_project(folder, cwd), None
    if calls[-1].outcome != "ok" and known.ways_out:
        from insights.live.guard import known_errors

        way_out = known_errors.way_out(known, calls, cwd)
    if not (
        way_out
        or suspicion.possible_loops(calls, known.tuning)
        or suspicion.may_refetch(calls, known.tuning)
        or thoughts_at_end(calls)
    ):
        return None
    from insights.live.guard import response

    return response.after(agent, payload, calls, known.tuning, way_out, folder, on_trip)


def _prompt(payload: Json) -> str:
    return text(payload, "prompt_id", "turn_id")


def _call_id(payload: Json) -> str:
    """Give a call's id. Gemini CLI gives none, so there a call is known by its input."""
    return text(payload, "tool_use_id") or json.dumps([payload["tool_name"], payload.get("tool_input")])
