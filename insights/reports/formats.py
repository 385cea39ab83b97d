"""The team's report as Markdown, CSV or one HTML file. Text from traces stays text in each."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from insights.accounts.access import Viewer
from insights.queries.breakdowns import By, splits_to_show
from insights.queries.figures import all_tokens
from insights.queries.filters import Filter
from insights.queries.team import TeamReport, team_report
from insights.reports.charts import Chart
from insights.reports.outline import WordedInsight, outline
from insights.reports.spend_chart import spend_chart
from insights.text.days import left_out_notes
from insights.text.escaping import markdown_prose, markdown_text, on_one_line

CONTENT_TYPES = {"md": "text/markdown", "csv": "text/csv", "html": "text/html"}

_COLUMNS = (
    *("section", "name", "id", "kind", "severity", "status", "change", "project", "runs", "model_calls"),
    *("tokens", "cost_usd", "waste_usd", "waste_tokens", "saved_usd", "previous_waste_usd", "suggestion"),
    *("assumed_calls", "assumed_price", "missing_subagents", "change_usd", "detail", "undated_runs"),
)
_FORMULA = tuple("=+-@＝＋－＠")


def render(format: str, chosen: Filter, viewer: Viewer) -> str:
    """Write the team's report as md, csv or html."""
    report = team_report(chosen, viewer, tuple(By) if format == "csv" else splits_to_show(viewer))
    if format == "html":
        return _html(report, spend_chart(chosen, viewer))
    return {"md": _markdown, "csv": _csv}[format](report)


def file_name(format: str, chosen: Filter, subject: str) -> str:
    days = [day.isoformat() for day in (chosen.since, chosen.until) if day]
    return f"{'-'.join(['wheelspin', subject, *days])}.{format}"


def _html(report: TeamReport, chart: Chart | None) -> str:
    styles = Path(str(finders.find("wheelspin.css"))).read_text("utf-8")
    context = {"report": outline(report), "chart": chart, "styles": styles}
    return render_to_string("report/file.html", context)


def _csv(report: TeamReport) -> str:
    """Write one table. The rows of each section add up to the row of totals."""
    output = io.StringIO()
    table = csv.DictWriter(output, _COLUMNS, extrasaction="ignore")
    table.writeheader()
    totals = report["totals"]
    spent = all_tokens(totals["tokens"])
    rows = [
        {"section": "total", **totals, "tokens": spent, "saved_usd": report["saved_usd"]},
        *({"section": "insight", "name": each["title"], **each} for each in report["insights"]),
        *({"section": by, **share} for by, shares in report["breakdowns"].items() for share in shares),
    ]
    detail = left_out_notes(report["undated_runs"])
    if change := report["spend_change"]:
        detail = [change["summary"], *change["notes"], *detail]
        rows[0] |= {"change_usd": change["usd"]}
        rows += [
            {"section": "cause", "name": part["cause"], "change_usd": part["usd"], **part}
            for part in change["parts"]
        ]
    rows[0] |= {"detail": " ".join(detail), "undated_runs": report["undated_runs"]}
    table.writerows({column: csv_cell(value) for column, value in row.items()} for row in rows)
    return output.getvalue()


def csv_cell(value: object) -> object:
    """Write a value so that no spreadsheet takes it for a formula."""
    if isinstance(value, float):
        return f"{value:.6f}"
    if not isinstance(value, str):
        return value
    text = on_one_line(value)
    return f"'{text}" if text.startswith(_FORMULA) else text


def _markdown(report: TeamReport) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: TeamReport) -> Iterator[str]:
    said = outline(report)
    yield f"# Wheelspin report\n\n{markdown_text(said.scope)}"
    yield from said.left_out
    if not said.has_runs:
        yield "There are no runs in this period."
        return
    yield "\n".join(
        f"- **{label}: {value}**{note and f' ({note})'}" for label, value, note in said.key_figures
    )
    if change := said.spend_change:
        yield "## Why the bill changed"
        yield markdown_text(
            " ".join([change.summary, f"It was {change.totals} in {said.period_before}.", *change.notes])
        )
        causes = [[each.name, each.amount, markdown_text(each.detail)] for each in change.causes]
        yield "\n".join(
            map(
                _row,
                [["Cause", "Change", "Where"], ["---", "--:", "---"], *causes, ["In all", change.total, ""]],
            )
        )
    for title, items in said.changes.items():
        yield f"## {title}"
        yield "\n".join(f"- {_summary(item)}" for item in items)
    yield "## Insights"
    yield (
        "\n".join(
            f"{number}. {_summary(item)}\\\n{' ' * len(f'{number}. ')}"
            f"Fix: {markdown_prose(item.insight['suggestion'])}"
            for number, item in enumerate(said.items, 1)
        )
        or "Nothing worth fixing was found."
    )
    for by, lines in said.splits:
        yield f"## By {by}"
        rows = [
            [markdown_text(line.name), line.runs, line.spend, line.waste, line.rate, line.saved]
            for line in lines
        ]
        head = [by.capitalize(), "Runs", "Spend", "Waste", "Of spend", "Saved"]
        yield "\n".join(map(_row, [head, ["---", *["--:"] * (len(head) - 1)], *rows]))
    yield " ".join(said.notes)


def _summary(item: WordedInsight) -> str:
    was = item.before and f" (was {item.before})"
    waste = f"**{item.waste}**{was} " if item.insight["waste_tokens"] or was else "(not charged) "
    return f"{waste}{markdown_prose(item.insight['title'])} ({markdown_text(item.facts)})"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
