"""Tell whether a subagent is about to pass its whole brief on.

What it will do next is not known yet, so this asks for far more likeness than the inbox does: the first of
several parts of a task may read much like the whole.
"""

from collections.abc import Iterable

from insights.live.guard.tuning import Tuning
from insights.text.phrases import clip
from insights.timeline.briefs import brief_in, share_kept, subject

KIND = "subagent-relay"
REASON = "Subagents pass their task on to further subagents, and do none of it"
# As in the inbox, a single hand-over is no loop by default, and ignore rules see so much of a brief.
_FEWEST_HOPS = 2
_QUOTED = 120

# Tools with which a subagent only gets ready.
_PREPARING = frozenset({"Skill", "ToolSearch", "TodoWrite", "TaskCreate", "TaskUpdate", "update_plan"})
_KEPT = 0.85  # of its own brief's terms, so that nothing was split off
_OWN = 0.6  # of the terms that it gives out. The rest may be a preamble


def terms_of(brief: object) -> set[str]:
    """Pick the terms of a brief, or of the arguments that hold one."""
    return subject(brief_in(brief))


def is_same_task(got: set[str], gave: set[str], tuning: Tuning) -> bool:
    kept, own = share_kept(got, gave), share_kept(gave, got)
    overlap = tuning.thresholds.get(KIND, {}).get("min_overlap", 0)
    return kept >= _KEPT and own >= _OWN and max(kept, own) >= overlap


def fewest_hops(tuning: Tuning) -> int:
    return int(tuning.thresholds.get(KIND, {}).get("min_relays", _FEWEST_HOPS))


def is_ignored(brief: object, tuning: Tuning) -> bool:
    return tuning.ignores(KIND, [clip(brief_in(brief), _QUOTED)])


def has_worked(tools: Iterable[str]) -> bool:
    return not _PREPARING.issuperset(tools)
