"""The team's report as people read it. The page, the files and the digest all say these words."""

from datetime import date
from typing import NamedTuple

from insights.queries.breakdowns import By, Share
from insights.queries.figures import Gaps
from insights.queries.team import Change, ReportedInsight, TeamReport
from insights.reports.causes import WordedChange, worded_change
from insights.text import amounts
from insights.text.amounts import amount, money
from insights.text.days import day_in_words, left_out_notes, period_in_words
from insights.text.phrases import plural

_UNNAMED = {By.WEEK: "No date", By.PERSON: "No account"}
_ASSUMED = "assumed price"
_CHANGES: dict[Change, str] = {"new": "New", "worse": "Worse", "fixed": "Fixed"}


class KeyFigure(NamedTuple):
    label: str
    value: str
    note: str


class BreakdownRow(NamedTuple):
    """A row of a breakdown. The bars are percentages of the largest spend."""

    name: str
    runs: str
    spend: str
    waste: str
    rate: str
    saved: str
    spend_bar: str
    waste_bar: str


class Split(NamedTuple):
    by: str
    lines: list[BreakdownRow]


class WordedInsight(NamedTuple):
    insight: ReportedInsight
    waste: str
    before: str  # its waste in the period before, if there is one
    facts: str


class Outline(NamedTuple):
    scope: str
    has_runs: bool
    left_out: list[str]
    key_figures: list[KeyFigure]
    spend_change: WordedChange | None
    period_before: str
    changes: dict[str, list[WordedInsight]]
    items: list[WordedInsight]
    splits: list[Split]
    notes: list[str]


def outline(report: TeamReport) -> Outline:
    items = [_worded(insight, bool(report["previous"])) for insight in report["insights"]]
    changes = {
        title: changed
        for change, title in _CHANGES.items()
        if (changed := [item for item in items if item.insight["change"] == change])
    }
    period = period_in_words(report["since"], report["until"])
    spend_change, previous = report["spend_change"], report["previous"]
    return Outline(
        scope=" · ".join(filter(None, [period, report["project"], report["agent"]])),
        has_runs=bool(report["totals"]["runs"]),
        left_out=left_out_notes(report["undated_runs"]),
        key_figures=_key_figures(report),
        spend_change=worded_change(spend_change) if spend_change else None,
        period_before=period_in_words(previous["since"], previous["until"]) if previous else "",
        changes=changes,
        items=[item for item in items if item.insight["runs"]],
        splits=[
            Split(by, _lines(By(by), shares))
            for by, shares in report["breakdowns"].items()
            if any(share["name"] for share in shares)
        ],
        notes=_notes(report),
    )


def _key_figures(report: TeamReport) -> list[KeyFigure]:
    now, previous = report["totals"], report["previous"]
    then = previous["totals"] if previous else None
    rate = _rate(now["waste_usd"], now["cost_usd"])
    waste_notes = [rate and f"{rate} of spend", _trend(now["waste_usd"], then and then["waste_usd"])]
    spend_notes = [_trend(now["cost_usd"], then and then["cost_usd"])]
    if now.get("missing_subagents"):
        spend_notes.append("incomplete")
    if now.get("assumed_calls"):
        spend_notes.append(f"an {_ASSUMED} for {plural(now['assumed_calls'], 'call')}")
    return [
        KeyFigure("Spend", money(now["cost_usd"]), ", ".join(filter(None, spend_notes))),
        KeyFigure(
            "Waste", amount(now["waste_usd"], now["waste_tokens"]), ", ".join(filter(None, waste_notes))
        ),
        KeyFigure(
            "Saved by fixes",
            money(report["saved_usd"]),
            _trend(report["saved_usd"], previous and previous["saved_usd"]),
        ),
        KeyFigure("Runs", f"{now['runs']:,}", _trend(now["runs"], then and then["runs"])),
    ]


def _trend(now: float | None, then: float | None) -> str:
    if now is None or not then:
        return ""
    percent = round(100 * (now / then - 1))
    if not percent:
        return "as in the period before"
    return f"{'up' if percent > 0 else 'down'} {abs(percent):,}% on the period before"


def _rate(waste: float | None, spend: float | None) -> str:
    return amounts.share(waste / spend) if spend and waste is not None else ""


def _lines(by: By, shares: list[Share]) -> list[BreakdownRow]:
    largest = max(share["cost_usd"] or 0 for share in shares)

    def bar(dollars: float | None) -> str:
        # Bars would rank people at a glance.
        return f"{min(100, 100 * (dollars or 0) / largest):.1f}" if largest and by is not By.PERSON else ""

    def line(share: Share) -> BreakdownRow:
        name, spend, waste = share["name"], share["cost_usd"], share["waste_usd"]
        label = day_in_words(date.fromisoformat(name)) if name and by is By.WEEK else name or _unnamed(by)
        return BreakdownRow(
            name=f"{label} ({_ASSUMED})" if by is By.MODEL and share["assumed_calls"] else label,
            runs=f"{share['runs']:,}",
            spend=_figure(None, share["tokens"]) if spend is None else money(spend),
            waste=_figure(waste, share["waste_tokens"]),
            rate=_rate(waste, spend) or "–",
            saved=_figure(share["saved_usd"] or None, 0),
            spend_bar=bar(spend),
            waste_bar=bar(waste),
        )

    # The latest week matters most, and a long list is collapsed at its end.
    if by is By.WEEK:
        shares = sorted(shares, key=lambda share: share["name"] or "", reverse=True)
    return list(map(line, shares))


def _unnamed(by: By) -> str:
    return _UNNAMED.get(by, "Not recorded")


def _figure(dollars: float | None, count: int) -> str:
    return amount(dollars, count) if dollars is not None or count else "–"


def marks_of(status: str, experimental: bool, assumed_price: bool) -> list[str]:
    """List the words that set an insight apart from an ordinary open one."""
    marks = []
    if status != "open":
        marks.append(status)
    if experimental:
        marks.append("experimental")
    if assumed_price:
        marks.append(_ASSUMED)
    return marks


def _worded(insight: ReportedInsight, compared: bool) -> WordedInsight:
    marks = marks_of(insight["status"], insight["experimental"], insight["assumed_price"])
    was = insight["previous_waste_tokens"]
    return WordedInsight(
        insight,
        waste=amount(insight["waste_usd"], insight["waste_tokens"]) if insight["waste_tokens"] else "–",
        before=amount(insight["previous_waste_usd"], was) if compared and was else "",
        facts=" · ".join([insight["severity"], insight["project"], plural(insight["runs"], "run"), *marks]),
    )


def _notes(report: TeamReport) -> list[str]:
    return [
        report["prices"],
        f"Days are in {report['time_zone']}, and a week is named for its Monday.",
        "A run counts for each of its weeks, models and branches; its waste goes to its main model.",
        *caveats(report["totals"]),
    ]


def caveats(totals: Gaps) -> list[str]:
    """Say what spend lacks, and which calls have only an assumed price."""
    notes = []
    if missing := totals.get("missing_subagents"):
        notes.append(f"Spend is incomplete: the usage of {plural(missing, 'subagent')} is not in these logs.")
    if totals["unpriced_calls"]:
        notes.append(f"No price is known for {plural(totals['unpriced_calls'], 'model call')}.")
    if assumed := totals.get("assumed_calls"):
        notes.append(
            f"The price of {plural(assumed, 'model call')} is assumed: a model that is newer than the price "
            "list takes its family's latest price."
        )
    return notes
