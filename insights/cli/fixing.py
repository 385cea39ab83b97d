"""What `wheelspin fix` chooses, and how it and `wheelspin plan` write to a repository."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from insights.cli.group import Failure
from insights.cli.local_store import LocalStore
from insights.cli.output import say, say_diff
from insights.cli.stores import Fixable, Store
from insights.fixes.repository.draft import Draft, Refused
from insights.fixes.repository.install import fitted, installed_ids, with_fix, without_fix
from insights.models import Status
from insights.text.phrases import plural

# Every rule, and every skill's description, is paid for on every call.
MOST_AT_ONCE = 10
_HERE = LocalStore()


def offer(
    draft: Draft,
    insight_id: str | None,
    project: str | None,
    *,
    write: bool,
    mark_fixed: bool,
    force: bool,
    store: Store = _HERE,
) -> None:
    taken = []
    for insight in [_one(store, insight_id)] if insight_id else _open(store, draft.root, project):
        fix = fitted(draft, insight.fix, insight.agents)
        say(f"{insight.id}  {insight.title}", bold=True)
        say(f"  {fix.summary} {fix.saving}".rstrip())
        for caution in fix.cautions:
            say(f"  {caution}", fg="yellow")
        if fix.installable:
            try:
                draft = with_fix(draft, insight.id, insight.former_ids, fix, insight.agents, force)
                taken.append(insight)
            except Refused as refusal:
                _pass_over(refusal, alone=bool(insight_id))
        say("")
    _finish(store, draft, taken, write, mark_fixed)


def install(
    draft: Draft,
    insight_ids: Sequence[str],
    *,
    write: bool,
    mark_fixed: bool,
    force: bool,
    store: Store = _HERE,
) -> None:
    """Show or write a plan's fixes. If one is refused, the others go in, and then the refusal is raised."""
    taken, refusals = [], []
    for insight in (_one(store, each) for each in insight_ids):
        fix = insight.fix
        if fix.installable and not (left := fitted(draft, fix, insight.agents)).installable:
            say(f"{insight.id}  {left.summary}", fg="yellow", err=True)
            continue
        try:
            draft = with_fix(draft, insight.id, insight.former_ids, fix, insight.agents, force)
            taken.append(insight)
        except Refused as refusal:
            refusals.append(str(refusal))
    if taken:
        _finish(store, draft, taken, write, mark_fixed)
    if refusals:
        count = f"{len(refusals)} of {plural(len(insight_ids), 'change')} cannot be installed"
        raise Refused(f"{count}: {'; '.join(dict.fromkeys(refusals))}")


def _finish(store: Store, draft: Draft, taken: Sequence[Fixable], write: bool, mark_fixed: bool) -> None:
    if not taken:
        say("There is nothing to write.")
    elif not (count := _show(draft)):
        say("It is installed already.")
    elif write:
        draft.apply()
        say(f"Wrote {plural(count, 'file')} in {draft.root}. `wheelspin fix --undo` takes this back.")
    else:
        say(f"Nothing was written. Add --write to apply this to {draft.root}.")
    in_force = [insight for insight in taken if insight.id not in draft.overridden]
    if in_force and mark_fixed:
        for insight in in_force:
            store.set_status(insight.id, Status.FIXED)
        say(f"Marked {plural(len(in_force), 'insight')} as fixed.")
    elif write and any(insight.status != Status.FIXED for insight in in_force):
        say("Once agents have it, mark it as fixed (on its page, or --mark-fixed) to see if it works.")
    for insight_id in sorted(draft.overridden) if mark_fixed else ():
        say(
            f"Did not mark {insight_id} as fixed: its setting is overridden, so it is not in force. Take out "
            "what overrides it and run this again, or mark it on its page.",
            fg="yellow",
        )


def undo(draft: Draft, insight_id: str | None, force: bool, store: Store = _HERE) -> None:
    ids = installed_ids(draft)
    if insight_id:
        insight = store.find(insight_id)
        if insight is None and insight_id not in ids:
            raise Failure(f"there is no insight {insight_id!r}")
        ids &= {insight_id, insight.id, *insight.former_ids} if insight else {insight_id}
    for each in sorted(ids):
        try:
            draft = without_fix(draft, each, force)
        except Refused as refusal:
            _pass_over(refusal, alone=bool(insight_id))
    count = _show(draft)
    draft.apply()
    say(f"Took it out of {plural(count, 'file')}." if count else f"Nothing was taken out of {draft.root}.")
    for insight in filter(None, map(store.find, sorted(ids - installed_ids(draft)))):
        if insight.status == Status.FIXED:
            store.set_status(insight.id, Status.OPEN)
            say(f"Reopened {insight.id}, which was marked as fixed.")


def _one(store: Store, insight_id: str) -> Fixable:
    if insight := store.find(insight_id):
        return insight
    raise Failure(
        f"there is no insight {insight_id!r}; `wheelspin report` lists them, and a team's need --server"
    )


def _open(store: Store, root: Path, project: str | None) -> Iterator[Fixable]:
    """Give the open insights in the inbox's order, until enough can be installed, and each rule once."""
    name = store.project_at(root, project)
    ids = store.open_ids(name)
    say(f"{name} has {plural(len(ids), 'open insight')}.\n")
    given: list[str] = []
    for number, insight_id in enumerate(ids):
        if len(given) == MOST_AT_ONCE:
            say(f"That leaves {plural(len(ids) - number, 'smaller one')}. Give an ID to fix any.\n")
            return
        if (insight := store.find(insight_id)) and insight.fix.rule not in given:
            if insight.fix.installable:
                given.append(insight.fix.rule or insight.id)
            yield insight


def _pass_over(refusal: Refused, alone: bool) -> None:
    """Report a refused fix and go on with the others, or raise if it is the only one."""
    if alone:
        raise refusal
    say(f"  Left as it is: {refusal}", fg="yellow", err=True)


def _show(draft: Draft) -> int:
    """Print the diff and its warnings, and give the number of files that would change."""
    say_diff(draft.diff())
    for warning in dict.fromkeys(draft.warnings):
        say(warning, fg="yellow")
    return len(draft.changed())
