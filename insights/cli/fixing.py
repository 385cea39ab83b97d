"""What `wheelspin fix` chooses, and how it and `wheelspin plan` write to a repository."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ingest.store.projects import choices, exact_name
from ingest.trace.projects import FOLDER_MARK, clue_in
from insights.accounts.access import LOCAL
from insights.cli.group import Failure
from insights.cli.output import say, say_diff
from insights.fixes import Fix, fix_for
from insights.fixes.repository.draft import Draft, Refused
from insights.fixes.repository.install import fitted, installed_ids, with_fix, without_fix
from insights.models import Insight, Status
from insights.pipeline import lifecycle
from insights.pipeline.evidence import agents_of
from insights.queries.figures import with_insights
from insights.queries.filters import Filter
from insights.queries.inbox import sort_into_tabs
from insights.queries.projects import projects_with_runs
from insights.text.escaping import printable
from insights.text.phrases import plural

# Every rule, and every skill's description, is paid for on every call.
MOST_AT_ONCE = 10
_PROJECTS_NAMED = 12


def offer(
    draft: Draft, insight_id: str | None, project: str | None, *, write: bool, mark_fixed: bool, force: bool
) -> None:
    taken = []
    for insight, made in _one(insight_id) if insight_id else _open(draft.root, project):
        fix = fitted(draft, made, agents_of(insight))
        say(f"{insight.id}  {insight.title}", bold=True)
        say(f"  {fix.summary} {fix.saving}".rstrip())
        for caution in fix.cautions:
            say(f"  {caution}", fg="yellow")
        if fix.installable:
            try:
                draft = with_fix(draft, insight.id, insight.former_ids(), fix, agents_of(insight), force)
                taken.append(insight)
            except Refused as refusal:
                _pass_over(refusal, alone=bool(insight_id))
        say("")
    _finish(draft, taken, write, mark_fixed)


def install(draft: Draft, insight_ids: Sequence[str], *, write: bool, mark_fixed: bool, force: bool) -> None:
    """Show or write a plan's fixes. If one is refused, the others go in, and then the refusal is raised."""
    taken, refusals = [], []
    for insight, fix in (pair for each in insight_ids for pair in _one(each)):
        if fix.installable and not (left := fitted(draft, fix, agents_of(insight))).installable:
            say(f"{insight.id}  {left.summary}", fg="yellow", err=True)
            continue
        try:
            draft = with_fix(draft, insight.id, insight.former_ids(), fix, agents_of(insight), force)
            taken.append(insight)
        except Refused as refusal:
            refusals.append(str(refusal))
    if taken:
        _finish(draft, taken, write, mark_fixed)
    if refusals:
        count = f"{len(refusals)} of {plural(len(insight_ids), 'change')} cannot be installed"
        raise Refused(f"{count}: {'; '.join(dict.fromkeys(refusals))}")


def _finish(draft: Draft, taken: Sequence[Insight], write: bool, mark_fixed: bool) -> None:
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
            lifecycle.set_status(insight, Status.FIXED)
        say(f"Marked {plural(len(in_force), 'insight')} as fixed.")
    elif write and any(insight.status != Status.FIXED for insight in in_force):
        say("Once agents have it, mark it as fixed (on its page, or --mark-fixed) to see if it works.")
    for insight_id in sorted(draft.overridden) if mark_fixed else ():
        say(
            f"Did not mark {insight_id} as fixed: its setting is overridden, so it is not in force. Take out "
            "what overrides it and run this again, or mark it on its page.",
            fg="yellow",
        )


def undo(draft: Draft, insight_id: str | None, force: bool) -> None:
    ids = installed_ids(draft)
    if insight_id:
        insight = Insight.find(insight_id)
        if insight is None and insight_id not in ids:
            raise Failure(f"there is no insight {insight_id!r}")
        ids &= {insight_id, insight.id, *insight.former_ids()} if insight else {insight_id}
    for each in sorted(ids):
        try:
            draft = without_fix(draft, each, force)
        except Refused as refusal:
            _pass_over(refusal, alone=bool(insight_id))
    count = _show(draft)
    draft.apply()
    say(f"Took it out of {plural(count, 'file')}." if count else f"Nothing was taken out of {draft.root}.")
    for insight in filter(None, map(Insight.find, sorted(ids - installed_ids(draft)))):
        if insight.status == Status.FIXED:
            lifecycle.set_status(insight, Status.OPEN)
            say(f"Reopened {insight.id}, which was marked as fixed.")


def _one(insight_id: str) -> Iterator[tuple[Insight, Fix]]:
    insight = Insight.find(insight_id)
    if insight is None:
        raise Failure(f"there is no insight {insight_id!r}; `wheelspin report` lists them")
    yield insight, fix_for(insight)


def _open(root: Path, project: str | None) -> Iterator[tuple[Insight, Fix]]:
    """Give the open insights in the inbox's order, until enough can be installed, and each rule once."""
    name = project_at(root, project)
    figures = sort_into_tabs(Filter(project=name), LOCAL).get("open", [])
    insights = [insight for insight, _ in with_insights(figures, LOCAL)]
    say(f"{name} has {plural(len(insights), 'open insight')}.\n")
    given: list[str] = []
    for number, insight in enumerate(insights):
        if len(given) == MOST_AT_ONCE:
            say(f"That leaves {plural(len(insights) - number, 'smaller one')}. Give an ID to fix any.\n")
            return
        fix = fix_for(insight)
        if fix.rule not in given:
            if fix.installable:
                given.append(fix.rule or insight.id)
            yield insight, fix


def project_at(root: Path, asked: str | None) -> str:
    """Give a name that means the one project to fix. Among namesakes, the checkout's remote decides."""
    clue = clue_in(str(root))
    name = asked or clue.address or root.name
    with_runs = partial(projects_with_runs, LOCAL)
    own = with_runs(clue.address) or with_runs(FOLDER_MARK + clue.name)
    if asked:
        found = with_runs(asked)
    else:  # a folder with its repository's name must not lead to another owner's
        found = own or (with_runs(root.name) if root.name.lower() != clue.name else [])
    if len(found) > 1:
        found = [each for each in found if each in own] or found
    if len(found) > 1:
        raise Failure(
            printable(f"{name!r} fits several projects; give --project with one of: {choices(found)}")
        )
    if found:
        return exact_name(found[0])
    known = [project.name for project in with_runs()]
    if not known:
        raise Failure("there are no runs yet; add some with `wheelspin import PATH`")
    if len(known) == 1 and not asked:
        say(f"No project is named {name}, so this is for the only one.", fg="yellow")
        return known[0]
    listed = ", ".join(known[:_PROJECTS_NAMED]) + (", …" if len(known) > _PROJECTS_NAMED else "")
    raise Failure(printable(f"no project is named {name!r}; give --project with one of: {listed}"))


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
