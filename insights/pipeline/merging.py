"""Merge projects and separate them, so that each gets back what people set on its insights.

While projects are merged, their findings are in joint insights, which have the top project's ids. Each
project's own state waits in an unlisted insight that leads to the joint one: the one that it had or, for the
top project, a copy. Any change takes the whole group apart, and joins what is to stay together again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from ingest.models import Project, Run
from ingest.store import stale_days, writing
from ingest.store.merges import attach, merged_with
from insights.models import Event, Finding, Insight, Status
from insights.models.inbox import FIX_FIELDS, OWN_MARK
from insights.pipeline.compare import request_comparisons
from insights.pipeline.detect import DETECT
from insights.pipeline.findings import fingerprint, mark_days, mark_stale, move, subject_of
from insights.pipeline.guarding import share_knowledge
from insights.pipeline.patterns import SUM_PATTERNS
from insights.pipeline.refreshing import refresh, settle_soon
from insights.pipeline.replay import REPLAY

_STATE = ("status", "owner", *FIX_FIELDS)
_RUNS_WHILE_WAITING = 20  # to charge again before a page answers; a job does the rest


def merge_projects(project: Project, into: Project | None) -> None:
    """Count a project's runs, now and later, under another. With None, it stands alone again.

    Either way, the projects that were merged into it go along.
    """
    with writing():
        project.refresh_from_db()
        into = into and Project.objects.get(id=into.id)
        if into and into in (project, *merged_with(project)):
            raise ValueError("a project cannot be merged into itself")
        tops = {each.merged_into_id or each.id for each in (project, into) if each}
        for top in Project.objects.filter(id__in=tops):
            _take_apart(top)
        project.refresh_from_db()
        runs = Run.objects.filter(unmerged_project__in=attach(project, into))
        with stale_days.changing(list(runs.values_list("id", flat=True))):
            runs.update(project=project.merged_into_id or project.id)
        for top in Project.objects.filter(id__in=[project.id, *tops], merged_into=None):
            _join(top)
            request_comparisons(top.id)
        SUM_PATTERNS.request({project.id, *tops})  # also one that has just lost all its runs
        for stage in (DETECT, REPLAY):
            stage.request(runs.values_list("id", flat=True))
        settle_soon()
    refresh(_RUNS_WHILE_WAITING)
    share_knowledge()


def _members(top: Project) -> list[Project]:
    """List the projects that people merged into this one. A retired one has become a part of another."""
    return [each for each in merged_with(top) if not each.retired]


def _join(top: Project) -> None:
    """Move the members' findings to joint insights, which take a status or an owner if they have none."""
    if not (members := _members(top)):
        return
    for insight in top.insights.all():
        if history := _history(insight):
            own = Insight(
                id=insight.id + OWN_MARK, project=top, kind=insight.kind, successor=insight, stale=False
            )
            _set(own, insight, history)
    for member in members:
        for own in member.insights.filter(findings__isnull=False).distinct().order_by("id"):
            joint = _counterpart(own, top)
            if joint.status == Status.OPEN and (own.status != Status.OPEN or not joint.fixed_at):
                _copy_fields(own, joint, ("status", *FIX_FIELDS))
            joint.owner, joint.successor = joint.owner or own.owner, None
            _set(joint, joint, [*_history(joint), *_history(own)])
            move(own.findings.all(), joint.id)
            joint.findings.update(charged=False)
            Insight.objects.filter(id=own.id).update(successor=joint, listed=False)


def _take_apart(top: Project) -> None:
    """Give every project of a group its own insights back."""
    members = {each.id: each for each in _members(top)}
    insights = Insight.objects.filter(project__in=[top, *top.merged.all()])
    # Release 0.1.0 kept no copy of the top project's state, nor of one that was the top before.
    is_recorded = all(each.merged_with_id for each in members.values())
    for holder in [top] if is_recorded else [*members.values(), top]:
        earlier = _by_successor(insights)
        for joint in holder.insights.exclude(id__endswith=OWN_MARK) if members else ():
            _share_out(joint, _own_insights(joint, earlier, members), members, is_recorded)
    insights.filter(id__endswith=OWN_MARK).delete()
    top.merged.filter(merged_with=None).update(merged_with=top)


def _by_successor(insights: QuerySet[Insight]) -> dict[str, list[Insight]]:
    earlier = defaultdict(list)
    for each in insights.filter(successor__isnull=False).order_by("id"):
        earlier[str(each.successor_id)].append(each)
    return earlier


def _own_insights(
    joint: Insight, earlier: dict[str, list[Insight]], members: Collection[int]
) -> dict[int, list[Insight]]:
    """Find, by project, the own insights that lead to a joint one, the nearest first."""
    found, seen = defaultdict(list), {joint.id}
    chain = [joint]
    for insight in chain:
        for each in earlier.get(insight.id, ()):
            if each.id not in seen:
                seen.add(each.id)
                chain.append(each)
                if each.id.endswith(OWN_MARK):
                    found[joint.project_id].append(each)
                elif each.project_id in members and each.project_id != joint.project_id:
                    found[each.project_id].append(each)
    return found


def _share_out(
    joint: Insight, owns: dict[int, list[Insight]], members: dict[int, Project], is_recorded: bool
) -> None:
    """Part a joint insight. What people did to it holds for each project that has findings in it."""
    sharers = set(joint.findings.values_list("run__unmerged_project", flat=True))
    leaving = sorted(sharers & members.keys() - {joint.project_id})
    if not leaving and owns.keys() <= {joint.project_id}:
        return
    known = {(event.what, event.at) for each in owns.values() for own in each for event in _history(own)}
    since = [event for event in _history(joint) if (event.what, event.at) not in known]
    while since and since[-1].what == Event.What.REGRESSED:  # each project's own runs will tell that again
        since.pop()
    stays = not leaving or len(sharers) > len(leaving)
    heir = None
    for project in leaving:
        heir = _counterpart(joint, members[project])
        # Its name or the subject may have changed meanwhile.
        own = owns[project][0] if owns.get(project) and heir not in owns[project] else heir
        heir.successor = None
        _set(heir, own, _history(own))
        if is_recorded or not stays:  # else it may all have been done before the merge
            _apply(heir, since, joint)
        Insight.objects.filter(id=own.id).exclude(id=heir.id).update(successor=heir)
        move(Finding.objects.filter(insight=joint, run__unmerged_project=project), heir.id)

    kept = Insight.objects.get(id=joint.id)
    before = next(iter(owns.get(joint.project_id, ())), None)
    _set(kept, before or Insight(), _history(before) if before else [])
    if stays:
        _apply(kept, since, joint)
        kept.findings.update(charged=False)
    else:
        mark_days(kept.findings.all())
        Insight.objects.filter(id=kept.id).update(successor=heir, listed=False)


def _counterpart(insight: Insight, project: Project) -> Insight:
    """Find or make the insight that a project has for the same findings."""
    subject = subject_of(insight.findings.values_list("data", flat=True)[0])
    other, _ = Insight.objects.update_or_create(
        id=fingerprint(project.name, insight.kind, subject),
        defaults={"project": project, "kind": insight.kind},
    )
    return other


def _history(insight: Insight) -> list[Event]:
    return list(insight.events.exclude(what=Event.What.FIRST_SEEN).order_by("at", "id"))


def _copy_fields(source: Insight, target: Insight, names: Iterable[str]) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def _set(insight: Insight, state: Insight, history: Iterable[Event]) -> None:
    """Save an insight with the status, owner and fix of `state`, and with just this history."""
    _copy_fields(state, insight, _STATE)
    insight.save()
    wanted = {(event.what, event.at): event for event in history}
    for event in _history(insight):
        if wanted.pop((event.what, event.at), None) is None:
            Event.objects.filter(id=event.id).delete()
    for event in wanted.values():
        insight.events.create(what=event.what, at=event.at, by_id=event.by_id, note=event.note)
    if not insight.id.endswith(OWN_MARK):
        mark_stale([insight.id])


def _apply(insight: Insight, events: list[Event], joint: Insight) -> None:
    """Do to an insight what these events did to the joint one."""
    insight.refresh_from_db()
    for event in events:
        if event.what == Event.What.ASSIGNED:
            insight.owner = event.note
            continue
        insight.status = event.what
        if event.what == Event.What.FIXED:
            _copy_fields(
                joint if joint.fixed_at == event.at else Insight(fixed_at=event.at), insight, FIX_FIELDS
            )
        elif event.what == Event.What.REOPENED and insight.fixed_at:
            insight.reopened_at = insight.reopened_at or event.at
    _set(insight, insight, [*_history(insight), *events])
