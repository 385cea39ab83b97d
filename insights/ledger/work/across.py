"""Complete the work of a project's runs with what the others tell. It does not depend on their order."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from insights.ledger.work import ANY_SUBAGENT, Work
from insights.ledger.work.keys import key_in, split

# A branch that is taken up again after longer than this is taken for other work of the same name.
FARTHEST_SECONDS = 90 * 86_400
_DEEPEST = 20  # subagents within subagents


class Child(NamedTuple):
    """A subagent's run."""

    parent: Hashable
    source_id: str
    started_at: float | None


class Handover(NamedTuple):
    """What a run was working on at a step that started a subagent. `work.subagent` is the new one's type."""

    child: str  # as in `subagents.Start`
    at: float | None
    work: Work


class Families:
    """Gives a subagent the work of the step that started it."""

    def __init__(
        self, children: Mapping[Hashable, Child], handovers: Iterable[tuple[Hashable, Handover]]
    ) -> None:
        self._children = children
        self._linked: dict[tuple[Hashable, str], Work] = {}
        self._unlinked: dict[Hashable, list[Handover]] = defaultdict(list)
        for parent, each in sorted(handovers, key=lambda pair: pair[1].at or 0):
            if each.child:
                self._linked.setdefault((parent, each.child), each.work)
            else:
                self._unlinked[parent].append(each)

    def complete(self, run: Hashable, own: Work, depth: int = _DEEPEST) -> Work:
        child = self._children.get(run)
        if not child or not depth or not (given := self._handed_to(child)):
            return own
        role = given.subagent if own.subagent == ANY_SUBAGENT else ""
        given = self.complete(child.parent, given, depth - 1)
        branch = own.branch or given.branch
        pull_request = own.pull_request or (given.pull_request if branch == given.branch else "")
        return Work(branch, pull_request, own.skill or given.skill, role or own.subagent, own.head)

    def _handed_to(self, child: Child) -> Work | None:
        """Find the step that names it, or else the latest before it that names no subagent."""
        if linked := self._linked.get((child.parent, child.source_id)):
            return linked
        steps = self._unlinked.get(child.parent, [])
        before = bisect_right(steps, child.started_at or 0, key=lambda each: each.at or 0)
        # Several may have been started at once, so its type would be a guess.
        return replace(steps[before - 1].work, subagent="") if before else None


class PullRequests:
    """Gives work on a branch the pull request that any run met there. Of several, the nearest in time."""

    def __init__(self, seen: Sequence[tuple[float | None, Work]], project: str | None) -> None:
        """Take the work that names a pull request, each with its time, and the project's address."""
        keys = {work.pull_request for _, work in seen if work.head}
        whole = sorted(key for key in keys if split(key)[0])
        self._whole = {split(key)[1][1:]: key for key in whole}
        starts = Counter(key.rstrip("0123456789") for key in whole)
        self._start = max(starts, key=starts.__getitem__, default=key_in(project, 1).removesuffix("1"))
        self._of_branch: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for at, key, head in sorted(
            (at or 0, self._named(w.pull_request), w.head) for at, w in seen if w.head
        ):
            self._of_branch[head].append((at, key))

    def complete(self, at: float | None, work: Work) -> Work:
        key = self._named(work.pull_request) or self._nearest(at or 0, work.branch)
        return work if key == work.pull_request else replace(work, pull_request=key)

    def _named(self, key: str) -> str:
        """Add the repository to a key that is only a number."""
        return self._whole.get(key[1:], self._start + key[1:]) if key.startswith("#") else key

    def _nearest(self, at: float, branch: str) -> str:
        met = self._of_branch.get(branch, [])
        after = bisect_left(met, (at, ""))
        near = [
            (abs(when - at) if when and at else 0, key) for when, key in met[max(after - 1, 0) : after + 1]
        ]
        gap, key = min(near, default=(0, ""))
        return key if gap <= FARTHEST_SECONDS else ""
