"""The steps with which a run started subagents."""

from msgspec import Struct

from ingest.actions import Action
from insights.ledger.work.keys import shown
from insights.timeline.timeline import Timeline

_TYPE_FIELDS = ("subagent_type", "agent_type", "agent_role", "agent")


class Start(Struct, frozen=True):
    child: str  # the subagent's source id, or "" where the log does not link them
    at: float | None
    call: int  # that issued the step
    role: str  # the type of subagent that it asked for, or ""


def starts_in(timeline: Timeline) -> list[Start]:
    starts = []
    for step, act, call in zip(timeline.steps, timeline.acts, timeline.call_of, strict=True):
        if call is not None and (step.child or act.action is Action.DELEGATE):
            given = map(step.arguments.get, _TYPE_FIELDS) if isinstance(step.arguments, dict) else ()
            role = next((each for each in given if each and isinstance(each, str)), "")
            starts.append(Start(step.child or "", step.at, call, shown(role)))
    return starts
