"""What the commands show in a terminal. Text from traces is never markup, and drives nothing."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ingest.imports.local import Progress
from ingest.models import Import
from ingest.sources.unpack.streams import tells_of_damage
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.queries import imports
from insights.queries.change.explanation import SpendChange
from insights.queries.figures import all_tokens
from insights.queries.report import Report
from insights.reports.causes import WordedChange, worded_change
from insights.reports.outline import caveats, marks_of
from insights.text.amounts import amount, money, share, tokens
from insights.text.days import left_out_notes
from insights.text.escaping import printable
from insights.text.phrases import plural
from insights.text.prices_used import PricesUsed

INSIGHTS_SHOWN = 20
FILES_SHOWN = 20
_COLOURS = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "dim"}


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


@contextmanager
def progress(first: str = "Reading") -> Iterator[Progress]:
    """Show a bar on standard error. It draws only when told, since a thread would rule out forking."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress

    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(first, total=None)

        def report(doing: str, done: int, expected: int) -> None:
            bar.update(task, description=doing, completed=done or None, total=expected or None, refresh=True)

        yield report


def settle() -> None:
    """Do the analysis that is due, with a bar: after an upgrade, or beside an import, it takes a while."""
    done = itertools.count(1)
    with progress("Analysing") as report:
        pipeline.settle(lambda: report("Analysing", next(done), 0))


def show_import(arrival: Import) -> None:
    console = Console()
    (account,) = imports.accounts_of([arrival], LOCAL)
    line = f"Read {plural(account.read, 'file')}, with {plural(account.changed_runs, 'new or changed run')}."
    if account.known:
        line += f" {plural(account.known, 'file')} held nothing new."
    if account.deleted_runs:
        line += f" Left out {plural(account.deleted_runs, 'run')} that had been deleted."
    console.print(_text(line))
    if account.warning:
        console.print(_text(account.warning, "yellow"))
    _show_gaps(console, imports.skipped(LOCAL, arrival), imports.notes(arrival, LOCAL))
    if not arrival.error:
        console.print(_text("See what they show with `wheelspin report` or `wheelspin serve`.", "dim"))


def show_report(report: Report, prices: PricesUsed, change: SpendChange | None = None) -> None:
    console, totals = Console(), report["totals"]
    for note in left_out_notes(report.get("undated_runs", 0)):
        console.print(_text(note, "yellow"))
    if not totals["runs"]:
        console.print(_text("No runs here. Add some with `wheelspin import PATH`, or widen the period."))
        return
    spent = all_tokens(totals["tokens"])
    calls = f"{plural(totals['model_calls'], 'model call')}, {plural(totals['tool_calls'], 'tool call')}"
    usage = f"{tokens(spent)} tokens" if spent else "no usage recorded"
    console.print(_text(f"{plural(totals['runs'], 'run')}, {calls}, {usage}"))
    waste = amount(totals["waste_usd"], totals["waste_tokens"])
    if cost := totals["cost_usd"]:
        wasted = share((totals["waste_usd"] or 0) / cost)
        console.print(_text(f"Spend {money(cost)} at {prices.words}. Waste {waste} ({wasted}).", "bold"))
    elif cost == 0:
        console.print(_text(f"Spend {money(0)}. Waste {waste}.", "bold"))
    else:
        console.print(_text(f"Waste {waste}.", "bold"))
    for note in caveats(totals):
        console.print(_text(note, "dim"))
    if change:
        _show_change(console, worded_change(change))

    insights = report["insights"]
    console.print()
    console.print(
        _insight_table(insights[:INSIGHTS_SHOWN]) if insights else _text("Nothing worth fixing was found.")
    )
    if len(insights) > INSIGHTS_SHOWN:
        console.print(
            _text(f"… and {len(insights) - INSIGHTS_SHOWN:,} smaller insights. --json lists all.", "dim")
        )
    _show_gaps(
        console, report["skipped"], sum((Counter(file["notes"]) for file in report["incomplete"]), Counter())
    )


def _show_change(console: Console, change: WordedChange) -> None:
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(justify="right", no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for cause in change.causes:
        table.add_row(_text(cause.amount), _text(cause.name), _text(cause.detail, "dim"))
    console.print(
        _text(f"\n{change.summary}"), table, *(_text(note, "dim") for note in change.notes), sep="\n"
    )


def _insight_table(insights: Sequence[dict[str, Any]]) -> Table:
    table = Table(box=None, padding=(0, 1, 1, 1), show_header=False, pad_edge=False)
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for each in insights:
        charged = bool(each["waste_tokens"])
        figure = _text(amount(each["waste_usd"], each["waste_tokens"]) if charged else "–", "bold")
        marks = marks_of(each["status"], each["experimental"], each["assumed_price"])
        cost = [] if charged or each["cost_usd"] is None else [f"cost {money(each['cost_usd'])}"]
        facts = [each["kind"], each["project"], plural(each["runs"], "run"), *cost, *marks, each["id"]]
        lines = [_text(each["title"], "bold"), _text(" · ".join(facts), "dim"), _text(each["suggestion"])]
        severity = _text(each["severity"], _COLOURS[each["severity"]])
        table.add_row(Text("\n").join([figure, severity]), Text("\n").join(lines))
    return table


def _show_gaps(console: Console, files: Sequence[imports.Skipped], notes: Counter[str]) -> None:
    for note, count in notes.most_common():
        console.print(_text(f"{note[:1].upper()}{note[1:]}: {count:,}", "yellow"), soft_wrap=True)
    if broken := [file for file in files if tells_of_damage(file["reason"])]:
        _show_files(console, "Not whole:", broken)
    if others := [file for file in files if not tells_of_damage(file["reason"])]:
        _show_files(console, f"Skipped {plural(len(others), 'file')}:", others)


def _show_files(console: Console, heading: str, files: Sequence[imports.Skipped]) -> None:
    console.print(_text(heading, "yellow"))
    for file in files[:FILES_SHOWN]:
        console.print(_text(f"  {file['path']}: {file['reason']}"), soft_wrap=True)
    if len(files) > FILES_SHOWN:
        console.print(
            _text(f"  … and {len(files) - FILES_SHOWN:,} more. A report's --json lists all.", "dim")
        )
