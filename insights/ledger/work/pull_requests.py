"""Give each model call of a run to the pull request that it worked on."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from ingest.trace.unknown import is_redacted
from insights.ledger.work.calls import Calls
from insights.ledger.work.git import LASTING
from insights.ledger.work.history import History, Met
from insights.ledger.work.keys import split

_RENAMES = 4  # that are followed


def is_topic(branch: str) -> bool:
    """Whether a branch is for one piece of work, so that all work on it is its pull request's."""
    return bool(branch) and branch not in LASTING and not is_redacted(branch)


def pull_requests_of(history: History, calls: Calls, branches: Sequence[str]) -> list[tuple[str, str]]:
    """Give each call's pull request, with that one's branch if it is a topic of the run's repository."""
    met = _first_meetings(history.met)
    keys = [""] * len(branches)
    if met:
        topics = [_last_name(branch, history) if is_topic(branch) else "" for branch in branches]
        _by_branch(keys, topics, met, calls)
        _fill_detached(keys, branches)
        _add_lead_ups(keys, branches, history)
        _free_turns_elsewhere(keys, met, history, calls)
        placed = set(keys)
        loose = [each for each in met if each.worked_on and each.key not in placed]
        _by_turn(keys, branches, loose, history, calls)
    heads = {each.key: each.head for each in met if each.is_ours and is_topic(each.head)}
    return [(key, heads.get(key, "")) for key in keys]


def _first_meetings(met: Sequence[Met]) -> list[Met]:
    """Keep one meeting for each pull request. A log repeats its link, also once the run has moved on."""
    whole = {split(each.key)[1]: each.key for each in reversed(met) if each.is_ours and split(each.key)[0]}
    first: dict[str, Met] = {}
    for each in met:
        key = whole.get(each.key, each.key)
        known = first.setdefault(key, each._replace(key=key))
        if each.worked_on and not known.worked_on:
            first[key] = known._replace(worked_on=True, call=each.call)
    return sorted(first.values())


def _last_name(branch: str, history: History) -> str:
    for _ in range(_RENAMES):
        if is_topic(later := history.later_name.get(branch, "")):
            branch = later
    return branch


def _by_branch(keys: list[str], topics: Sequence[str], met: Sequence[Met], calls: Calls) -> None:
    """Give the calls on a branch to its pull request, and to a later one from the turn that met that."""
    of_branch: dict[str, list[Met]] = defaultdict(list)
    for each in met:
        if each.is_ours and is_topic(each.head):
            of_branch[each.head].append(each)
    starts = {
        branch: [max(calls.turn_start[b.call], a.call + 1) for a, b in pairwise(each)]
        for branch, each in of_branch.items()
    }
    for call, topic in enumerate(topics):
        if topic in starts:
            keys[call] = of_branch[topic][bisect_right(starts[topic], call)].key


def _fill_detached(keys: list[str], branches: Sequence[str]) -> None:
    """Count a spell with no branch, such as a rebase, to the pull request on both sides of it."""
    last = None
    for call, branch in enumerate(branches):
        if branch:
            if last is not None and keys[last] == keys[call]:
                keys[last:call] = [keys[call]] * (call - last)
            last = call


def _add_lead_ups(keys: list[str], branches: Sequence[str], history: History) -> None:
    """Count what led to a new branch: the turn that made it, and earlier ones whose edits it took along."""
    began = dict(history.began)
    for call, branch in enumerate(branches):
        if keys[call] and branch in began:
            _claim(keys, branches, keys[call], range(call - 1, began.pop(branch) - 1, -1))


def _free_turns_elsewhere(keys: list[str], met: Sequence[Met], history: History, calls: Calls) -> None:
    """Take from the run's branch each turn that edited nothing here, and made a pull request elsewhere."""
    made = [(calls.turn_start[each.call], each.is_ours) for each in met if each.worked_on]
    here = history.edited_turns.union(turn for turn, is_ours in made if is_ours)
    if elsewhere := {turn for turn, _ in made} - here:
        keys[:] = ["" if turn in elsewhere else key for key, turn in zip(keys, calls.turn_start, strict=True)]


def _by_turn(
    keys: list[str], branches: Sequence[str], loose: Sequence[Met], history: History, calls: Calls
) -> None:
    """Place pull requests whose branch the run was not seen on, by when it made them.

    One in the run's own repository also has the turns that edited for it, and those that follow while the
    run stays where it is. One in another repository has only its turn.
    """
    for each in loose:
        edited = history.first_edit[each.call] if each.is_ours else None
        start = calls.turn_start[each.call if edited is None else edited]
        _claim(keys, branches, each.key, range(each.call, start - 1, -1), branches[each.call])
    for each in loose:
        for call in range(each.call + 1, len(keys)):
            in_turn = calls.turn_start[call] <= each.call
            stays = each.is_ours and (not branches[call] or each.head == branches[call])
            if keys[call] or branches[call] != branches[each.call] or not (in_turn or stays):
                break
            keys[call] = each.key


def _claim(keys: list[str], branches: Sequence[str], key: str, calls: range, topic: str = "") -> None:
    """Give calls to a pull request, up to the first that has another, or is on a topic other than this."""
    for call in calls:
        if keys[call] or (is_topic(branches[call]) and branches[call] != topic):
            return
        keys[call] = key
