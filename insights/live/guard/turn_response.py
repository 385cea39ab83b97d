"""The hook's answers to loops of turns, compactions and subagents. They quote nothing from the run."""

import time

from insights.live.guard import protocol, relays, trip_log
from insights.live.guard.marks import Mark
from insights.live.guard.protocol import Json
from insights.live.guard.rules import Loop
from insights.live.guard.state import State

_READ_LESS = (
    "Reading everything again will fill it again. Work from the summary, read only the lines that the next "
    "step needs, and finish with one file before you open another. If that cannot work, tell the user."
)
_DO_IT = (
    "Wheelspin guard: subagents have been passing one task on without doing any of it. Do your task "
    "yourself, or hand on only a part of it."
)


def to_stop(agent: str, loop: Loop, folder: str, on_trip: str) -> Json:
    """Warn the user, or end the run. Any word to the agent would itself force another turn."""
    if on_trip == protocol.STOP and not loop.is_new:
        return protocol.end_turn(_stopped(loop))
    return _warn(agent, loop, folder)


def to_compaction(agent: str, loop: Loop, state: State, folder: str, on_trip: str) -> Json:
    """Warn the user. The agent is told after its next call, as a compaction's answer does not reach it."""
    stops = on_trip == protocol.STOP and not loop.is_new
    state.hold(
        f"Wheelspin guard: this is a loop. {loop.reason}. {_READ_LESS}", _stopped(loop) if stops else ""
    )
    return _warn(agent, loop, folder)


def to_relay(agent: str, brief: Mark, fewest_hops: int, briefs: State, folder: str, on_trip: str) -> Json:
    """Warn the user, and have the subagent that starts next told. If that one was told in vain, refuse."""
    warning = _warn(agent, Loop(relays.KIND, relays.REASON, is_new=True), folder)
    if brief.hops > fewest_hops and on_trip in (protocol.BLOCK, protocol.STOP):
        return protocol.deny(agent, "PreToolUse", _DO_IT)
    briefs.mark(brief)
    briefs.hold(_DO_IT)
    return warning


def _warn(agent: str, loop: Loop, folder: str) -> Json:
    if loop.is_new:
        trip_log.add(folder, trip_log.Entry(time.time(), agent, loop.kind, loop.reason))
    return protocol.warn(f"Wheelspin guard: {loop.reason}.")


def _stopped(loop: Loop) -> str:
    return f"Wheelspin guard stopped the agent. {loop.reason}."
