"""What each model call of a run worked on: its branch, pull request, skill and type of subagent."""

from msgspec import Struct

from insights.timeline.timeline import Timeline

__all__ = ["VERSION", "Work", "work_of"]

# Raise it when a call's work is told otherwise. Stored runs are then laid out again.
VERSION = 1


class Work(Struct, frozen=True, omit_defaults=True):
    """What a model call worked on. A name is "" where there is none."""

    branch: str = ""
    pull_request: str = ""
    skill: str = ""
    subagent: str = ""


def work_of(timeline: Timeline) -> list[Work]:
    """Tell the work of each of a run's model calls."""
    run = timeline.run
    subagent = (run.role or "subagent") if run.parent_id else ""
    branches = (call.branch or run.branch or "" for call in run.calls)
    return [
        Work("" if branch == "HEAD" else branch, "", call.skill or "", subagent)
        for call, branch in zip(run.calls, branches, strict=True)
    ]
