"""Whatever happens to a store, rollups equal the sums of their rows, and pages are as without them."""

import copy
import io
import os
import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from itertools import repeat

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest import store
from ingest.models import UNDATED, Project, Run, StaleDay
from ingest.store import stale_days
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.models import ALL_PROJECTS, Insight, RolledContext, Span, Status
from insights.pipeline import lifecycle, rolled, rollups
from insights.pipeline.importing import import_paths
from insights.pipeline.rollups import ROLL_UP
from insights.pipeline.runner import run_due
from insights.queries import covering, daily, sums
from insights.queries.filters import Filter
from insights.queries.spend import Key, spend
from insights.queries.spend_places import Place
from insights.queries.spend_runs import runs_of_place, runs_of_row
from insights.queries.team import team_report
from insights.upkeep import backup, handover
from insights.upkeep.erase import erase_run
from insights.upkeep.retention import expire
from tests.builder import MODEL, START
from tests.insights.pipeline.samples import DAY, looping
from tests.logs import claude_code_log
from tests.people import person
from tests.stored import put

FILTERS = [
    Filter(),
    Filter(project="shop"),
    Filter(since=date(2026, 3, 3), agent="codex"),
    Filter(since=date(2026, 4, 1), until=date(2026, 5, 1)),
    Filter(until=date(2026, 4, 30), project="blog", statuses=(Status.OPEN,)),
]
# A rollup's columns that are not the row's own of the same name.
OF_ROW = {
    "project": lambda row: row.run.project_id,
    "agent": lambda row: row.run.agent,
    "person": lambda row: row.run.person_id,
    "main_model": lambda row: row.run.model,
    "run": lambda row: row.run_id,
    "insight": lambda row: row.insight_id,
    "kind": lambda row: row.insight.kind,
    "runs": lambda row: {row.run_id},
    "people": lambda row: {row.run.person_id} - {None},
    "findings": lambda _: 1,
    "first_seen": lambda row: row.at,
    "last_seen": lambda row: row.at,
    "most_assumed_calls": lambda row: row.run.assumed_calls,
}
TOTALS = {"first_seen": min, "last_seen": max, "most_assumed_calls": max} | dict.fromkeys(
    rolled.ID_LISTS, lambda sets: set().union(*sets)
)


def value(row, name):
    return OF_ROW[name](row) if name in OF_ROW else getattr(row, name)


def assert_rollups_equal_their_rows():
    """Only what is marked as stale may differ, or be missing."""
    stale = set()
    for project, day in StaleDay.objects.values_list("project", "day"):
        for whose in (project, ALL_PROJECTS):
            stale |= {(Span.DAY, day, whose), (Span.MONTH, day.replace(day=1), whose)}
    for rollup in rolled.ROLLUPS:
        keys = ("agent", *rollup.keys)
        others = {key for each in rolled.ROLLUPS if each.table is rollup.table for key in each.keys}
        others |= {"id", "rollup", "span", "day", "project", "agent"}
        figures = [each.name for each in rollup.table._meta.fields if each.name not in others]
        groups = defaultdict(list)
        for row in rollup.rows.select_related():
            day = row.day or UNDATED
            for span in [(Span.DAY, day), *[(Span.MONTH, day.replace(day=1))] * rollup.has_months]:
                for project in [row.run.project_id, *[ALL_PROJECTS] * rollup.has_all_projects]:
                    groups[(*span, project), tuple(value(row, key) for key in keys)].append(row)
        expected = {
            place: {name: total(name, rows) for name in figures}
            for place, rows in groups.items()
            if place[0] not in stale
        }
        stored = [
            (
                ((row["span"], row["day"], row["project"]), tuple(row[key] for key in keys)),
                {
                    name: rolled.id_set(row[name]) if name in rolled.ID_LISTS else row[name]
                    for name in figures
                },
            )
            for row in rollup.table.objects.filter(rollup=rollup.number).values(
                "span", "day", "project", *keys, *figures
            )
            if (row["span"], row["day"], row["project"]) not in stale
        ]
        assert (len(stored), rounded(dict(stored))) == (len(expected), rounded(expected)), rollup.number


def total(name, rows):
    known = [each for row in rows if (each := value(row, name)) is not None]
    return TOTALS.get(name, sum)(known) if known else None


def rounded(figures):
    """Leave out the last digits of floats, which depend on the order of a sum."""
    if isinstance(figures, dict):
        return {key: rounded(each) for key, each in figures.items()}
    if isinstance(figures, list | tuple):
        return list(map(rounded, figures))
    return round(figures + 3e-10, 7) if isinstance(figures, float) else figures


def shown(chosen, by):
    return rounded(
        [
            team_report(chosen, LOCAL),
            spend(by, chosen, LOCAL),
            sorted(daily.waste_by_kind(chosen, LOCAL, "waste_tokens"), key=str),
            dict(zip(*runs_of_place(Place("result"), chosen, LOCAL)[:2], strict=True)),
            dict(zip(*runs_of_row(Key.COMMAND, "", chosen, LOCAL)[:2], strict=True)),
        ]
    )


def assert_pages_are_as_without_rollups(chance):
    chosen, by = chance.choice(FILTERS), chance.choice(list(Key))
    with_rollups = shown(chosen, by)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sums, "_MOST_STALE_DAYS", -1)
        assert with_rollups == shown(chosen, by)


class History:
    """A store, and the things that can happen to it. Most leave the pipeline with work to do."""

    def __init__(self, chance, settings):
        self.chance, self.settings, self.logs = chance, settings, []
        self.ada = person("ada")

    def save(self, log, owner):
        store.save(copy.deepcopy(log.run), store.Origin("runs.jsonl", "imported", owner))

    def arrive(self):
        pick = self.chance.choice
        log = (
            looping(
                f"run-{len(self.logs)}",
                pick([0, 1, 29, 30, 31, 60]),
                cwd=pick(["/home/dev/shop", "/home/dev/blog"]),
                agent=pick(["codex", "claude-code"]),
                branch=pick(["main", "cart", None]),
            )
            .read(pick(["src/cart.py", "README.md"]), "Some text. " * 99)
            .reply("Read.")
        )
        if self.chance.random() < 0.2:
            for each in (*log.run.steps, *log.run.calls):
                each.at = None
        self.logs.append((log, pick([None, None, self.ada.id])))
        self.save(*self.logs[-1])

    def grow(self):
        log, owner = self.chance.choice(self.logs)
        self.save(
            log.wait(self.chance.choice([1, DAY, 30 * DAY])).repeat(5, "npm test", "Error: no jest", 1), owner
        )

    def learn_the_repository(self):
        log, owner = self.chance.choice(self.logs)
        log.run.repository = "https://github.com/acme/store.git"
        self.save(log, owner)

    def delete(self):
        erase_run(self.chance.choice(Run.objects.order_by("source_id", "id")))

    def expire(self):
        expire(datetime.fromtimestamp(START, UTC) + timedelta(days=self.chance.choice([2, 40])))

    def merge(self):
        current = list(Project.objects.filter(merged_into=None).order_by("name"))
        if len(current) > 1:
            pipeline.merge_projects(*self.chance.sample(current, 2))

    def unmerge(self):
        for project in Project.objects.filter(merged_into__isnull=False, retired=False):
            pipeline.merge_projects(project, None)

    def hand_over(self):
        self.save(self.chance.choice(self.logs)[0], self.ada.id)
        handover.hand_over(self.ada, "ada")

    def price_again(self):
        buckets = ("input", "output", "cache_read", "cache_write_5m", "cache_write_1h")
        pipeline.set_price(MODEL, dict.fromkeys(buckets, self.chance.randint(1, 9)))

    def change_time_zone(self):
        self.settings.TIME_ZONE = "Pacific/Honolulu" if self.settings.TIME_ZONE == "UTC" else "UTC"

    def triage(self):
        for insight in Insight.objects.filter(listed=True).order_by("id")[:2]:
            lifecycle.set_status(insight, self.chance.choice([Status.FALSE_ALARM, *lifecycle.SETTABLE]))

    def restore(self):
        backup.back_up(data := io.BytesIO())
        backup.restore(io.BytesIO(data.getvalue()))


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("WHEELSPIN_TEST_SEEDS", "1"))))
def test_rollups_stay_right_whatever_happens_and_while_they_are_behind(seed, transactional_db, settings):
    chance = random.Random(seed)
    history = History(chance, settings)
    for _ in range(6):
        history.arrive()
    events = [each for name, each in vars(History).items() if name != "save" and name[0] != "_"]
    for event in chance.sample(events, len(events)):
        pipeline.settle()
        assert not StaleDay.objects.exists()
        event(history)
        assert_rollups_equal_their_rows()
        if chance.random() < 0.5:
            run_due(ROLL_UP)  # so that each later stage must mark what it changes
        else:
            assert_pages_are_as_without_rollups(chance)
    pipeline.settle()
    assert_rollups_equal_their_rows()
    assert_pages_are_as_without_rollups(chance)


def test_a_run_that_grows_has_only_its_own_day_of_its_own_project_summed_again(db):
    put(looping("old"), looping("elsewhere", 40, cwd="/home/dev/blog"), looping("live", 40))
    before = set(RolledContext.objects.values_list("id", "span", "day", "project"))
    [run] = put(looping("live", 40).bash("ls", "README.md"))
    made = set(RolledContext.objects.values_list("id", "span", "day", "project")) - before
    assert {row[1:] for row in made} == {
        (*span, project)
        for span in ((Span.DAY, date(2026, 4, 11)), (Span.MONTH, date(2026, 4, 1)))
        for project in (run.project_id, ALL_PROJECTS)
    }


def test_a_settled_store_is_summed_without_its_runs_rows(db):
    put(looping("a"), looping("b", 40))
    with CaptureQueriesContext(connection) as queries:
        assert spend(Key.SOURCE, FILTERS[3], LOCAL)["total_usd"] == Run.objects.get(source_id="b").cost_usd
    sums = [each["sql"] for each in queries if "SUM(" in each["sql"]]
    assert sums and not [sql for sql in sums if "ingest_usage" in sql or "contextspend" in sql]


def test_a_page_that_began_before_two_projects_changed_still_finds_their_day(db):
    shop, blog = put(looping("a"), looping("b", cwd="/home/dev/blog"))
    page = Filter().remembering()
    before = spend(Key.SOURCE, page, LOCAL)
    with store.writing():
        stale_days.mark([shop.id, blog.id])
    run_due(ROLL_UP, most=1)
    assert rounded(spend(Key.SOURCE, page, LOCAL)) == rounded(before)


@pytest.mark.parametrize("seed", range(20))
def test_each_day_of_a_period_that_is_not_stale_is_in_one_span(seed):
    chance = random.Random(seed)
    year = [date(2026, 1, 1) + timedelta(days=number) for number in range(365)]
    first, last = sorted(chance.choices(year, k=2))
    period = [day for day in year if first <= day <= last]
    stale = set(chance.choices(period, k=chance.choice([0, 2, 30])))
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE rolled (span, day, holds)")
        for span, begins in ((Span.DAY, year), (Span.MONTH, [day.replace(day=1) for day in year])):
            rows = zip(repeat(span.value), map(str, begins), map(str, year))
            database.executemany("INSERT INTO rolled VALUES (?, ?, ?)", rows)
        read = [
            day
            for span in covering.spans(first, last, stale, by_month=True)
            for (day,) in database.execute(f"SELECT holds FROM rolled WHERE {span}")
        ]
    assert sorted(read) == [str(day) for day in period if day not in stale]


@pytest.mark.parametrize(("few_rows", "is_left"), [(1000, True), (1, False)])
def test_an_import_rolls_up_only_a_large_store(transactional_db, tmp_path, monkeypatch, few_rows, is_left):
    monkeypatch.setattr(rollups, "_FEW_ROWS", few_rows)
    (log := tmp_path / "a.jsonl").write_text(claude_code_log(looping("a")))
    import_paths([log])
    assert StaleDay.objects.exists() == is_left
    assert spend(Key.SOURCE, Filter(), LOCAL)["total_usd"] == pytest.approx(Run.objects.get().cost_usd)


def test_a_deleted_run_leaves_no_command_or_file_in_a_rollup_even_before_the_next_job(db):
    doomed, _ = put(looping("a").read("secret-plan.md", "A plan. " * 99).reply("Read."), looping("b"))
    assert RolledContext.objects.filter(file__contains="secret").exists()
    erase_run(doomed)
    assert not RolledContext.objects.filter(file__contains="secret").exists()
