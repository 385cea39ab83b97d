"""The hook's answer once a loop is possible, which is worth loading the detectors for."""

import time

from insights.live.guard import protocol, restating, rules, suspicion, trip_log, wording
from insights.live.guard.protocol import Json, text
from insights.live.guard.tuning import Tuning
from insights.live.guard.window import Call


def after(
    agent: str, payload: Json, calls: list[Call], tuning: Tuning, known: str | None, folder: str, on_trip: str
) -> Json | None:
    """Make the reply to a call that has ended.

    `known` is the way out of the latest call's failure, where the inbox has one.
    """
    event, cwd = text(payload, "hook_event_name"), text(payload, "cwd") or None
    kinds = suspicion.possible_loops(calls, tuning)
    if loop := rules.trip(calls, cwd, kinds, tuning) or restating.trip(calls, tuning):
        reply = protocol.advise(event, " ".join(filter(None, [wording.nudge(loop.reason), known])))
        if loop.is_new:
            trip_log.add(folder, trip_log.Entry(time.time(), agent, loop.kind, loop.reason))
        elif on_trip == protocol.STOP:
            reply |= protocol.stop(agent, f"{wording.STOPPED} {loop.reason}.")
        return reply
    advice = known or (suspicion.may_refetch(calls, tuning) and rules.refetch_advice(calls, cwd, tuning))
    return protocol.advise(event, wording.advice(advice)) if advice else None


def refusal(agent: str, payload: Json, loop: list[str], on_trip: str) -> Json | None:
    if rules.signature(protocol.call_of(agent, payload), text(payload, "cwd") or None) not in loop:
        return None
    reply = protocol.deny(agent, text(payload, "hook_event_name"), wording.BLOCKED)
    return reply | protocol.stop(agent, wording.STOPPED) if on_trip == protocol.STOP else reply
