"""What a digest and an alert say. Plain text, with no name of a person."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.conf import settings

from insights.accounts.access import NOTICE_READER
from insights.models import UNRESOLVED, Insight, Status
from insights.queries.figures import Figures, ranked, with_insights
from insights.queries.filters import Filter
from insights.queries.inbox import sort_into_tabs
from insights.queries.insight import find_insight
from insights.queries.plans import as_range, current_plans
from insights.queries.team import team_report
from insights.reports.causes import WordedChange
from insights.reports.outline import WordedInsight, outline
from insights.reports.savings import verdict_on
from insights.text.amounts import amount, assumed, money_range
from insights.text.days import sunday_of
from insights.text.phrases import plural

DIGEST_ITEMS = 3  # under each heading: what a team can take on in a week
ALERT_ITEMS = 5


class Bullet(NamedTuple):
    """One line of a message. The text may quote a trace, and the link is our own."""

    text: str
    link: str = ""


class Message(NamedTuple):
    subject: str
    paragraphs: list[list[Bullet]]


def digest(monday: date) -> Message:
    week = Filter(monday, sunday_of(monday))
    report = team_report(week, NOTICE_READER, splits=())
    said = outline(report)
    figures = [Bullet(f"{label}: {value}{note and f' ({note})'}") for label, value, note in said.key_figures]
    subject = f"Wheelspin: the week of {said.scope}"
    left_out = list(map(Bullet, said.left_out))
    if not said.has_runs:
        return Message(subject, [[Bullet("There were no runs."), *left_out]])
    by_id = {item.insight["id"]: item for item in said.items if item.insight["waste_tokens"]}
    to_fix = [
        by_id[each.id] for each in sort_into_tabs(week, NOTICE_READER).get("open", []) if each.id in by_id
    ]
    sections = {"Fix first": to_fix, **said.changes}
    return Message(
        subject,
        [
            figures + left_out,
            *_plans(monday),
            *([_causes(said.spend_change)] if said.spend_change else []),
            *(_section(title, items) for title, items in sections.items() if items),
            [Bullet(report["prices"], link(f"/report/?since={week.since}&until={week.until}"))],
        ],
    )


def _plans(monday: date) -> list[list[Bullet]]:
    """Word the plans that save most, of the projects that were at work in the week or since."""
    plans = [
        each
        for each in current_plans(None, NOTICE_READER)
        if each.changes and (each.until or date.min) >= monday
    ]
    return [
        [
            Bullet(
                f"The plan for {plan.project.name}, from its latest 30 days. "
                f"{verdict_on(as_range(plan.saving), plan.spend_usd)}:"
            ),
            *(
                Bullet(f"• {each.title} ({money_range(*each.saving)})", link(f"/insights/{each.insight}/"))
                for each in plan.listed_changes()
            ),
        ]
        for plan in plans[:DIGEST_ITEMS]
    ]


def _causes(change: WordedChange) -> list[Bullet]:
    parts = " · ".join(f"{cause.name} {cause.amount}" for cause in change.causes)
    return [Bullet(text) for text in (change.summary, parts, *change.notes)]


def _section(title: str, items: Sequence[WordedInsight]) -> list[Bullet]:
    lines = [
        Bullet(
            f"• {item.insight['title']} ({_cost(item)}{item.facts})",
            link(f"/insights/{item.insight['id']}/"),
        )
        for item in items[:DIGEST_ITEMS]
    ]
    return [Bullet(f"{title}:"), *lines, *_more(len(items) - DIGEST_ITEMS)]


def _cost(item: WordedInsight) -> str:
    now = f"{item.waste} · " if item.insight["waste_tokens"] else ""
    return now + (item.before and f"was {item.before} · ")


def alert(insight_ids: Sequence[str]) -> Message | None:
    """Word an alert for these insights. None if they have all been deleted or dealt with since."""
    wanted = {insight.id for each in insight_ids if (insight := find_insight(each, NOTICE_READER))}
    found = with_insights(ranked(Filter(statuses=UNRESOLVED).only(wanted), NOTICE_READER), NOTICE_READER)
    if not found:
        return None
    back = sum(insight.status == Status.REGRESSED for insight, _ in found)
    news = [
        plural(len(found) - back, "new severe insight") if len(found) > back else "",
        f"{plural(back, 'insight')} came back" if back else "",
    ]
    # What came back goes first, since someone believes it to be fixed.
    found.sort(key=lambda pair: pair[0].status != Status.REGRESSED)
    paragraphs = [_alert_lines(*pair) for pair in found[:ALERT_ITEMS]]
    if rest := _more(len(found) - ALERT_ITEMS):
        paragraphs.append(rest)
    return Message(f"Wheelspin: {', and '.join(filter(None, news))}", paragraphs)


def _alert_lines(insight: Insight, figures: Figures) -> list[Bullet]:
    state = "Came back" if insight.status == Status.REGRESSED else insight.get_severity_display()
    wasted = f"{amount(figures.waste_usd, figures.waste_tokens)} wasted{assumed(figures.assumed_price)}"
    waste = f", {wasted}" if figures.waste_tokens else ""
    return [
        Bullet(f"{state}: {insight.title}"),
        Bullet(f"{insight.project.name}, {plural(figures.runs, 'run')}{waste}"),
        Bullet(insight.suggestion, link(insight.get_absolute_url())),
    ]


def _more(count: int) -> list[Bullet]:
    return [Bullet(f"… and {count:,} more")] if count > 0 else []


def link(path: str) -> str:
    """Give the address of a page, or "" where the server does not know its own."""
    return f"{settings.URL}{path}" if settings.URL else ""
