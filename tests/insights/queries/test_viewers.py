"""Walks `queries` and `reports`, so that a new query is held to the same rules without being listed here."""

import ast
import dataclasses
import inspect
import io
import pkgutil
from collections.abc import Sequence
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest
from django.db.models import Model, QuerySet
from django.utils import timezone

import insights
from ingest.imports import uploads
from ingest.models import Import, Job, Price, Project, Run
from ingest.search.query import Query, parse
from insights.accounts.access import LOCAL, NOTICE_READER, STRANGER, Need, Viewer
from insights.models import Insight, LiveTrip, Severity
from insights.pipeline import rolled
from insights.queries import evidence, figures, imports
from insights.queries.breakdowns import By
from insights.queries.filters import Filter
from insights.queries.saved import Working
from insights.queries.spend import Key
from insights.queries.spend_places import Place
from insights.replay.changes import Changes
from insights.upkeep.erase import erase_runs
from tests.builder import MODEL
from tests.insights.web.samples import error_loop
from tests.logs import claude_code_log
from tests.people import person
from tests.stored import work

ROOT = Path(insights.__file__).parent
# These work on their arguments alone.
PURE_MODULES = {
    "queries.change.causes",
    "queries.change.wording",
    "reports.causes",
    "queries.covering",
    "queries.forecast",
    "reports.charts",
    "reports.outline",
    "reports.savings",
    "reports.spend_figures",
    "reports.spend_words",
}
PURE_FUNCTIONS = {
    "queries.call_counts.by_day",
    "queries.call_counts.by_week",
    "queries.call_counts.rows_of",
    "queries.call_counts.sum_by",
    "queries.figures.all_tokens",
    "queries.form.days_of",
    "queries.form.match",
    "queries.plans.as_range",
    "queries.report.record",
    "queries.spend.unplaced",
    "queries.spend_places.dearest_first",
    "queries.spend_places.summed",
    "queries.spend_places.sums_of",
    "queries.visible.of_insights",
    "queries.visible.with_insight",
    "reports.formats.csv_cell",
    "reports.formats.file_name",
}
# These change the store, or look after accounts or the server, and so name tables themselves.
WRITERS = {
    "api/breakers.py",
    "api/deletion.py",
    "api/health.py",
    "cli/commands/delete.py",
    "cli/commands/token.py",
    "cli/restored.py",
    "notices/budgets.py",
    "notices/delivery.py",
    "notices/due.py",
    "notices/waiting.py",
    "web/accounts/account.py",
    "web/accounts/entry.py",
    "web/accounts/handover.py",
}


def public_queries():
    for package in ("queries", "reports"):
        for found in pkgutil.walk_packages([str(ROOT / package)], f"insights.{package}."):
            module, short = import_module(found.name), found.name.removeprefix("insights.")
            for name, function in inspect.getmembers(module, inspect.isfunction):
                public = function.__module__ == found.name and not name.startswith("_")
                if public and short not in PURE_MODULES and f"{short}.{name}" not in PURE_FUNCTIONS:
                    yield f"{short}.{name}", function


QUERIES = dict(public_queries())


def test_every_query_needs_a_viewer():
    def needs_one(function):
        viewer = inspect.signature(function).parameters.get("viewer")
        return viewer and viewer.annotation is Viewer and viewer.default is viewer.empty

    assert {"queries.figures.totals", "reports.formats.render"} <= QUERIES.keys()
    assert [name for name, function in QUERIES.items() if not needs_one(function)] == []


def test_rows_are_reached_only_through_the_module_that_narrows_them():
    naming_tables = {
        file.relative_to(ROOT).as_posix()
        for package in ("queries", "reports", "web", "api", "cli", "notices")
        for file in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr == "objects"
    }
    assert naming_tables == {"queries/visible.py", *WRITERS}


@pytest.fixture
def arguments(transactional_db):
    """Stores Ada's runs, whose private text holds `marker`. Gives a value for each parameter of a query."""
    ada = person("ada.marker")
    for number in range(3):
        run = error_loop(days=number + 1, title="marker").prompt("A marker").bash("echo marker", "marker")
        if not number:
            run.bash("ls --marker", "ls: unknown option --marker", exit_code=2).bash("ls -a marker")
        uploads.receive(io.BytesIO(claude_code_log(run).encode()), f"marker-{number}.jsonl", ada.id)
    uploads.receive(io.BytesIO(b"not a trace"), "marker.txt", ada.id)
    work()
    LiveTrip.objects.create(person=ada, run="marker", action="warn", reason="marker")
    run, arrival, insight = Run.objects.first(), Import.objects.earliest("id"), Insight.objects.first()
    Job.objects.create(kind="read", arrival=arrival, status="failed", error="marker")
    shown = list(imports.files(arrival, LOCAL))
    arrival.name = ""  # a query may give back the import that it was given
    return {
        **{"chosen": Filter(), "format": "html", "measure": "waste_usd", "order": "runs", "most": 5},
        **{
            "run": run,
            "runs": Run.objects.filter(id=run.id),
            "of_runs": [run],
            "run_id": run.id,
            "ids": [run.id],
            "number": 1,
        },
        **{"numbers": range(9), "typed": run.source_id, "source_ids": [run.source_id]},
        **{"query": "marker", "sums": list(evidence.runs_behind(Filter(), LOCAL))},
        **{"insight": insight, "insight_id": insight.id, "figures": figures.ranked(Filter(), LOCAL)},
        **{"arrival": arrival, "arrivals": [arrival], "import_id": arrival.id, "shown": shown},
        **{"name": "shop", "project": "shop", "project_id": run.project_id, "model": Insight},
        **{"splits": list(By), "saved": {}, "fixes": Working([], {}), "severities": Severity.values},
        **{"by": Key.COMMAND, "columns": ["source", "part", "command", "file"]},
        **{"place": Place("result"), "key": "", "total": 1.0},
        **{"rollup": rolled.CALLS, "keys": ["model"], "projects": None},
        **{"subjects": [("Bash",)], "days": range(10**6)},
        "error": "ls: unknown option --marker",
        "rule": {"kind": "", "text": "make deploy"},
        "models": [MODEL],
        "changes": [Changes(compact_at=100_000)],
        "moment": timezone.now() - timedelta(days=9),
    }


def plain(value):
    """Turn an answer into lists and dicts, with all the fields of any row in it."""
    if isinstance(value, Model):
        return {name: plain(each) for name, each in vars(value).items() if not name.startswith("_")}
    if dataclasses.is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    is_list = isinstance(value, QuerySet | Sequence) and not isinstance(value, str | bytes | memoryview)
    return list(map(plain, value)) if is_list else value


def answers(arguments, viewer):
    given = arguments | {"viewer": viewer}
    by_type = {Project: given["run"].project, Query: parse(given["query"]), range: range(5)}

    def answer(function):
        own = given | ({"figures": ["usd"]} if function.__module__.endswith(".sums") else {})
        needed = {
            each.name: by_type[each.annotation] if each.annotation in by_type else own[each.name]
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty
        }
        return repr(plain(function(**needed)))

    # They give conditions, which no test can read rows from.
    conditions = ("queries.visible.of_project", "queries.visible.of_run")
    return {name: answer(each) for name, each in QUERIES.items() if name not in conditions}


def test_a_viewer_who_may_not_read_learns_nothing_from_any_query(arguments):
    # Rights to people count for nothing without the right to read.
    viewers = [STRANGER, Viewer(sees_people=True, sees_unowned=True), Viewer(Need.SEND, person=10**6)]
    before = [answers(arguments, viewer) for viewer in viewers]
    read = answers(arguments, LOCAL)
    erase_runs(Run.objects.all())
    for model in (Insight, Import, LiveTrip, Price):
        model.objects.all().delete()
    assert [answers(arguments, viewer) for viewer in viewers] == before
    changed = [name for name, answer in answers(arguments, LOCAL).items() if answer != read[name]]
    assert len(changed) > len(read) / 2


@pytest.mark.parametrize("viewer", [NOTICE_READER, Viewer(Need.READ, person=10**6, sees_unowned=True)])
def test_no_query_gives_a_colleague_a_transcript_a_file_or_a_name(arguments, viewer):
    def telling(viewer):
        return {name for name, answer in answers(arguments, viewer).items() if "marker" in answer}

    assert telling(viewer) == {"queries.visible.runs"}  # which is only summed
    assert {
        *("queries.report.build", "queries.search.search", "queries.team.team_report"),
        "queries.known_fixes.known_fix",
    } < telling(LOCAL)
