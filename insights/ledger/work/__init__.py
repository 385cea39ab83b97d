"""What each model call of a run worked on: its branch, pull request, skill and type of subagent.

What the log says of a call wins, and the rest is read from the steps. This sees one run alone:
`insights.pipeline.work` adds what its parent and the other runs of its project tell.
"""

from functools import cache

from msgspec import Struct

from insights.ledger.work.calls import calls_of
from insights.ledger.work.history import History, named
from insights.ledger.work.keys import link_of, shown
from insights.ledger.work.pull_requests import is_topic, pull_requests_of
from insights.ledger.work.skills import skills_of
from insights.timeline.timeline import Timeline

__all__ = ["ANY_SUBAGENT", "VERSION", "Work", "is_topic", "link_of", "named", "work_of"]

# Raise it when a call's work is told otherwise. Stored runs are then laid out again.
VERSION = 3
ANY_SUBAGENT = "subagent"  # the type of one whose type is not known


class Work(Struct, frozen=True, omit_defaults=True):
    """What a model call worked on. A name is "" where there is none."""

    branch: str = ""
    pull_request: str = ""  # its key, as `keys` describes it
    skill: str = ""
    subagent: str = ""
    head: str = ""  # the pull request's branch, where other runs on that branch belong to it too


def work_of(timeline: Timeline) -> list[Work]:
    """Tell the work of each of a run's model calls."""
    run, calls = timeline.run, calls_of(timeline)
    history = History(timeline, calls)
    pairs = zip(history.logged, history.branches, strict=True)
    branches = [seen if logged is None else logged for logged, seen in pairs]
    worked_on = [own if is_topic(own) else seen for own, seen in zip(branches, history.branches, strict=True)]
    subagent = (run.role or ANY_SUBAGENT) if run.parent_id else ""

    @cache
    def work(branch: str, pull_request: tuple[str, str], skill: str) -> Work:
        key, head = pull_request
        return Work(*map(shown, (branch, key, skill, subagent, head)))

    return list(map(work, branches, pull_requests_of(history, calls, worked_on), skills_of(timeline)))
