"""The open insights in Markdown for an agent: the plan, the loops, and then the others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ingest.models import Step
from insights.accounts.access import Viewer
from insights.detectors.base import longest
from insights.detectors.registry import DETECTORS
from insights.fixes import fix_for
from insights.fixes.exports import QUOTED_DATA
from insights.models import UNRESOLVED, Finding, Insight, Status
from insights.queries import visible
from insights.queries.figures import Figures, with_insights
from insights.queries.filters import Filter
from insights.queries.inbox import SMALL, STOPPED, sort_into_tabs
from insights.queries.plans import WholePlan, whole_plan
from insights.reports.savings import in_dollars, verdict_on
from insights.text.amounts import assumed, money, money_range
from insights.text.days import period_in_words
from insights.text.phrases import code, plural
from insights.text.quoting import impersonal, markdown
from insights.timeline.loops import EXCERPT

# Of loops, and of other insights: more would not be read with care, by an agent or a person.
MOST_LISTED = 20
_RUNS_CITED = 3
_STEPS_CITED = 12
_LOOPS = {kind: detector.looped for kind, detector in DETECTORS.items() if detector.looped}


class Loop(NamedTuple):
    insight: Insight
    figures: Figures
    calls: tuple[str, ...]
    tools: frozenset[str]
    repeats: int
    findings: list[Finding]  # the newest first

    @property
    def is_minor(self) -> bool:
        return self.insight.status == Status.OPEN and (self.insight.small or self.insight.stopped)


class Brief(NamedTuple):
    loops: list[Loop]
    others: list[tuple[Insight, Figures]]
    left_out: int  # the small ones, those that have stopped, and those past the most that are listed
    plan: WholePlan


def brief_of(chosen: Filter, viewer: Viewer) -> Brief:
    unresolved = replace(chosen, statuses=UNRESOLVED)
    findings = visible.findings(unresolved, viewer)
    tabs = sort_into_tabs(unresolved, viewer)
    insights = with_insights(tabs.get("open", []), viewer)
    loops = []
    for insight, figures in [each for each in insights if each[0].kind in _LOOPS][:MOST_LISTED]:
        rows = findings.filter(insight=insight).select_related("run").order_by(*Finding.OLDEST_FIRST)
        if loop := _loop(insight, figures, list(rows)[::-1]):
            loops.append(loop)
    folded = {each.id for tab in (SMALL, STOPPED) for each in tabs.get(tab, [])}
    others = [each for each in insights if each[0].kind not in _LOOPS]
    # As on the page, they are shown where there is nothing else.
    others = ([each for each in others if each[0].id not in folded] or others)[:MOST_LISTED]
    return Brief(loops, others, len(insights) - len(loops) - len(others), whole_plan(chosen.project, viewer))


def _loop(insight: Insight, figures: Figures, rows: list[Finding]) -> Loop | None:
    in_view = {(row.detail, tuple(row.steps)) for row in rows}
    found = [each for run in insight.found() for each in run if (each.detail, each.steps) in in_view]
    if not found:
        return None
    looped = _LOOPS[insight.kind]
    calls = looped(longest([found]).facts).calls
    row = max(rows, key=lambda each: len(each.steps))
    tools = Step.objects.filter(run=row.run_id, number__in=row.steps[: len(calls)]).values_list(
        "tool", flat=True
    )
    repeats = sum(looped(each.facts).times for each in found)
    return Loop(insight, figures, tuple(map(impersonal, calls)), frozenset(tools), repeats, rows)


def as_markdown(brief: Brief) -> str:
    return "\n\n".join(_blocks(brief)) + "\n"


def _blocks(brief: Brief) -> Iterator[str]:
    yield "# What agents keep wasting"
    if not (brief.loops or brief.others):
        yield "There are no open insights."
        return
    major = [loop for loop in brief.loops if not loop.is_minor]
    ask = "Write one guardrail for each loop: a short rule that names the call and says what to do instead. "
    yield (
        f"{ask if major else ''}Recommend another change only where the figures call for it. "
        f"Waste was measured from the runs. {QUOTED_DATA}"
    )
    yield from _plan(brief.plan)
    if brief.loops:
        yield "## Loops"
    for loop in major:
        yield from _entry(loop.insight, loop.figures, *_facts_of(loop))
    if minor := [loop for loop in brief.loops if loop.is_minor]:
        yield "These are small or have stopped, and need a guardrail only if they grow:"
        yield "\n".join(
            f"- {markdown('. '.join([f'Insight {loop.insight.id}', *_facts_of(loop), _waste(loop.figures)]))}"
            for loop in minor
        )
    if brief.others:
        yield "## Other insights"
    for insight, figures in brief.others:
        count = f"Count: {plural(figures.occurrences, 'time')} in {plural(figures.runs, 'run')}"
        yield from _entry(insight, figures, count)
    if brief.left_out:
        yield f"Left out: {plural(brief.left_out, 'smaller insight')}, counting those that have stopped."


def _plan(plan: WholePlan) -> Iterator[str]:
    if plan["changes"]:
        yield "## The plan"
    for project in plan["projects"]:
        name, days = code(project["project"]), period_in_words(project["since"], project["until"])
        together = verdict_on(project["saving"], project["spend_usd"])
        yield markdown(f"For {name}, {days}. {together}. `wheelspin plan --write` installs it.")
        yield "\n".join(
            f"- {in_dollars(change['saving'])}, insight {change['insight']}: {markdown(change['title'])}"
            for change in plan["changes"]
            if change["project"] == project["project"]
        )


def _facts_of(loop: Loop) -> list[str]:
    cited = (f"run {code(row.run.source_id, 40)}, steps {_steps(row)}" for row in loop.findings[:_RUNS_CITED])
    return [
        f"Call: {', '.join(code(call, EXCERPT) for call in loop.calls)}",
        f"Count: {plural(loop.repeats, 'time')} in {plural(loop.figures.runs, 'run')}",
        f"Steps: {'; '.join(cited)}",
    ]


def _steps(finding: Finding) -> str:
    cited = ", ".join(map(str, finding.steps[:_STEPS_CITED]))
    return f"{cited}, …" if len(finding.steps) > _STEPS_CITED else cited


def _waste(figures: Figures) -> str:
    dollars = f" ({money(figures.waste_usd)}{assumed(figures.assumed_price)})" if figures.waste_usd else ""
    return f"Waste: {plural(figures.waste_tokens, 'token')}{dollars}"


def _entry(insight: Insight, figures: Figures, *facts: str) -> Iterator[str]:
    fix = fix_for(insight)
    lines = [
        f"Insight: {insight.id}, {insight.kind}, in {code(insight.project.name)}",
        *facts,
        *([_waste(figures)] if figures.waste_tokens or not insight.saving else []),
        *([f"Acting would save: {money_range(*insight.saving)} in 30 days"] if insight.saving else []),
        f"Seen: {impersonal(insight.body)}",
        f"Suggested: {fix.rule or fix.summary}",
    ]
    yield f"### {markdown(impersonal(insight.title))}"
    yield "\n".join(f"- {markdown(line)}" for line in lines)
