"""Notices from the real schedule to a real receiver, while runs arrive."""

import io
from datetime import UTC, datetime, timedelta

import pytest

from ingest import store
from ingest.models import Import, Job
from insights.models import Insight
from insights.notices import due
from insights.upkeep import backup
from insights.upkeep.budgets import set_budget
from insights.worker import schedule
from tests.builder import RunBuilder
from tests.insights.notices.samples import costly, subjects
from tests.spending import spend
from tests.stored import put, work
from tests.team_history import stuck

pytestmark = pytest.mark.django_db

MINUTE = timedelta(minutes=1)


def march(day, hour=12, minute=0):
    """The 9th and the 16th are Mondays."""
    return datetime(2026, 3, day, hour, minute, tzinfo=UTC)


def brief(at):
    return RunBuilder(at=at.timestamp()).prompt("Go on.").reply("Done.")


def begin_import(**fields):
    return Import.objects.create(source="command", status="running", **fields)


def end(arrival, clock):
    Import.objects.filter(id=arrival.id).update(status="done", finished_at=clock.now)


def arrive(clock, *runs):
    end(begin_import(), clock)
    for each in runs:
        store.save(each.run, store.Origin("runs.jsonl", "imported", None))


@pytest.fixture
def no_analysis(monkeypatch):
    """For tests that only count runs, which is much quicker."""
    monkeypatch.setattr(due, "_is_analysed", lambda _: True)


def start(clock, at):
    clock.now = at
    schedule.start()
    work()


def runs_told(hook):
    return [int(body["text"].partition("Runs: ")[2].split()[0]) for body in hook.received]


@pytest.mark.usefixtures("no_analysis")
def test_a_first_push_in_batches_with_gaps_gives_one_digest_of_the_whole_week(
    hook, clock, admin_client, caplog
):
    caplog.set_level("INFO", "insights.notices")
    start(clock, march(18))
    clock.run(4, step=2)
    for day, gap in ((9, 5), (11, 25), (12, 20), (14, 30)):
        arrive(clock, brief(march(day)))
        clock.run(gap, step=5)
    assert hook.received == []
    [logged] = [line for line in caplog.messages if line.startswith("The digest is waiting")]
    assert "for 30 minutes" in logged and logged in admin_client.get("/settings/notices/").text
    clock.run(20, step=5)
    assert runs_told(hook) == [4]
    assert "is waiting" not in admin_client.get("/settings/notices/").text


@pytest.mark.usefixtures("no_analysis")
def test_a_team_whose_runs_never_stop_gets_its_digest_on_time(hook, clock):
    start(clock, march(15, 23, 30))
    arrive(clock, brief(march(10)))
    under_way = [begin_import()]

    def keep_busy():
        end(under_way.pop(), clock)
        under_way.append(begin_import())
        spend(1, clock.now - MINUTE)

    clock.run(7 * 60 + 60, step=120, meanwhile=keep_busy)
    clock.run(29, step=29, meanwhile=keep_busy)
    assert hook.received == []
    clock.run(2, meanwhile=keep_busy)
    assert (clock.now, runs_told(hook)) == (march(16, 8, 1), [1])


@pytest.mark.usefixtures("no_analysis")
def test_arrivals_that_never_settle_only_delay_the_digest(hook, clock):
    start(clock, march(18, 0))
    clock.run(6 * 60, step=60, meanwhile=lambda: arrive(clock, brief(march(10))))
    assert hook.received == []
    clock.run(120, step=60, meanwhile=lambda: arrive(clock, brief(march(10))))
    assert runs_told(hook) == [7]


@pytest.mark.usefixtures("no_analysis")
def test_the_digest_waits_for_a_long_import_and_for_analysis_but_not_for_a_dead_import(hook, clock):
    spend(1, march(10))
    begin_import(created_at=march(1))
    clock.now = march(18)
    arrival = begin_import()
    start(clock, march(18))
    clock.run(60, step=20)
    end(arrival, clock)
    analysis = Job.objects.create(kind="settle", status="running", created_at=march(18), due_at=march(19))
    clock.run(2)
    assert hook.received == []
    analysis.delete()
    clock.run(1)
    assert runs_told(hook) == [1]


def test_runs_that_a_killed_import_left_are_analysed_first(hook, clock):
    clock.now = march(17)
    arrive(clock, stuck(start=march(10).timestamp()))
    start(clock, march(18))
    clock.run(3)
    (body,) = hook.received
    assert "`make build`" in body["text"]


@pytest.mark.parametrize(("missed", "minutes"), [(0, 2), (2, 35)])
@pytest.mark.usefixtures("no_analysis")
def test_a_server_that_was_off_lets_laptops_catch_up(hook, clock, missed, minutes):
    start(clock, march(13))
    arrive(clock, brief(march(13)))
    clock.run(2, step=2)
    start(clock, march(17))
    clock.run(1)
    for _ in range(missed):
        arrive(clock, brief(march(14)))
    clock.run(minutes - 2, step=11)
    clock.run(1)
    assert runs_told(hook) == [1 + missed]


@pytest.mark.django_db(transaction=True)
@pytest.mark.usefixtures("no_analysis")
def test_a_restore_repeats_no_notice_and_waits_for_what_is_pushed_again(hook, clock):
    clock.now = march(11)
    arrive(clock, brief(march(10)))
    set_budget(None, 100)
    backup.back_up(saved := io.BytesIO())

    for expected in (0, 2):
        clock.now += timedelta(days=3 if expected else 6)
        backup.restore(io.BytesIO(saved.getvalue()))
        start(clock, clock.now)
        clock.run(5, step=5)
        spend(85, march(12))
        clock.run(5, step=5)
        assert len(hook.received) == expected
        clock.run(45, step=15)
        assert len(hook.received) == 2
    assert "Runs: 2" in hook.received[1]["text"]


def test_alerts_wait_for_a_backlog_and_tell_of_all_of_it(hook, clock):
    set_budget(None, 100)
    start(clock, march(4))
    clock.run(2)
    for number in range(2):
        put(costly(start=march(3).timestamp(), command=f"make part-{'ab'[number]}"))
        spend(55, march(3))
        clock.run(8, step=4)
    assert hook.received == []
    clock.run(8, step=4)
    assert subjects(hook) == [
        f"Wheelspin: {Insight.objects.filter(severity__in=due.SEVERE).count()} new severe insights",
        "Wheelspin: the team has reached 100% of its budget for March 2026",
    ]


def test_a_live_run_is_alerted_at_once_and_a_backlog_without_end_only_delays_it(hook, clock):
    start(clock, march(4))
    clock.run(2)
    put(costly(start=(clock.now - 5 * MINUTE).timestamp()))
    clock.run(1)
    assert len(hook.received) == 1

    set_budget(None, 1)
    clock.run(60, step=20, meanwhile=lambda: spend(1, march(2)))
    assert len(hook.received) == 1
    clock.run(20, step=20, meanwhile=lambda: spend(1, march(2)))
    assert len(hook.received) == 2


@pytest.mark.parametrize(
    ("zone", "last_of_week", "eight", "week"),
    [
        ("Europe/Paris", "2026-03-29T21:30Z", "2026-03-30T06:00Z", "since=2026-03-23&until=2026-03-29"),
        ("Europe/Paris", "2026-10-25T22:30Z", "2026-10-26T07:00Z", "since=2026-10-19&until=2026-10-25"),
    ],
)
@pytest.mark.usefixtures("no_analysis")
def test_the_digest_comes_once_at_eight_across_a_clock_change(
    settings, hook, box, clock, zone, last_of_week, eight, week
):
    settings.TIME_ZONE = zone
    last_of_week, eight = map(datetime.fromisoformat, (last_of_week, eight))
    start(clock, eight - timedelta(hours=50))
    arrive(clock, brief(clock.now))
    clock.run(40 * 60, step=5 * 60)
    clock.run(3 * 60, step=60)
    arrive(clock, brief(last_of_week), brief(last_of_week + 60 * MINUTE))  # 23:30 on Sunday, 00:30 on Monday
    clock.run(7 * 60 - 2, step=38)
    clock.skip_to_next_job()
    assert (clock.now, hook.received, box.received) == (eight - MINUTE, [], [])
    clock.skip_to_next_job()
    assert (clock.now, runs_told(hook)) == (eight, [2])

    schedule.start()  # another worker
    clock.run(6 * 24 * 60, step=24 * 60)
    (mail,) = box.received
    assert len(hook.received) == 1 and week in mail.get_content()
