import time
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from ingest.models import Job
from insights import pipeline
from insights.models import Announcement, Insight, Status, Wait
from insights.notices import due
from insights.pipeline import lifecycle
from insights.worker import schedule
from tests.insights.notices.samples import costly, subjects
from tests.stored import put, work
from tests.team_history import DAY, calm, stuck

pytestmark = pytest.mark.django_db


@pytest.fixture
def no_digest():
    Announcement.objects.create(what="digest", subject=due.last_week().isoformat())


def last_week(build, **fields):
    monday = due.last_week()
    return build(start=datetime(monday.year, monday.month, monday.day, 12, tzinfo=UTC).timestamp(), **fields)


def later():
    """Let time pass, and do what is then due."""
    Announcement.objects.filter(at__gt=timezone.now() - due.QUIET).update(at=F("at") - due.QUIET)
    Job.objects.update(due_at=timezone.now())
    Wait.objects.all().delete()
    due.announce()
    return work()


def test_the_digest_goes_once_to_each_channel(hook, box):
    put(last_week(stuck), last_week(calm))
    later()
    later()
    ((body,), (mail,)) = hook.received, box.received
    assert mail["To"] == "team@example.com" and mail["Subject"].startswith("Wheelspin: the week of")
    for text in (body["text"], mail.get_content()):
        assert "Runs: 2" in text and "`make build`" in text
        assert f"https://wheelspin.example/insights/{Insight.objects.get(listed=True).id}/" in text


def test_the_digest_is_due_on_monday_morning_in_the_servers_zone(settings, monkeypatch):
    settings.TIME_ZONE = "Asia/Tokyo"
    for hour, monday in ((22, "2026-02-23"), (23, "2026-03-02")):
        monkeypatch.setattr(timezone, "now", lambda hour=hour: datetime(2026, 3, 8, hour, tzinfo=UTC))
        assert due.last_week().isoformat() == monday


def test_old_history_raises_no_alert(hook):
    put(*(costly(days_ago=40, command=f"make old-{n}") for n in range(3)))
    assert Insight.objects.filter(severity__in=due.SEVERE).exists()
    later()
    assert hook.received == []


def test_only_open_and_severe_insights_are_alerted(hook, no_digest):
    put(stuck(start=time.time() - 600, command="make small"), costly())
    lifecycle.set_status(Insight.objects.get(severity="high"), Status.MUTED)
    later()
    assert hook.received == []


def test_many_severe_insights_make_one_alert_and_none_is_repeated(hook, no_digest):
    put(*(costly(command=f"make target-{name}", cwd=f"/home/dev/{name}") for name in "abcdefg"))
    later()
    put(costly(command="make target-a", cwd="/home/dev/a"))
    later()
    assert subjects(hook) == ["Wheelspin: 7 new severe insights"]
    assert "and 2 more" in hook.received[0]["text"]


def test_what_turns_up_just_after_an_alert_waits(hook, no_digest):
    put(costly())
    later()
    put(costly(command="npm test"))
    due.announce()
    work()
    assert len(hook.received) == 1
    later()
    assert len(hook.received) == 2


def test_an_insight_that_gets_a_new_id_is_not_new(hook, no_digest):
    run, other = put(costly(), calm(cwd="/home/dev/store"))
    later()
    first = Insight.objects.get(listed=True).id
    pipeline.merge_projects(run.project, other.project)
    work()
    later()
    assert Insight.find(first).id != first
    assert len(hook.received) == 1


def test_each_return_after_a_fix_is_alerted_once(hook, no_digest):
    put(stuck(start=time.time() - DAY))
    for hours in (10, 5):
        Announcement.objects.update(at=F("at") - timedelta(hours=6))
        lifecycle.set_status(
            Insight.objects.get(kind="error-loop"), Status.FIXED, at=timezone.now() - timedelta(hours=hours)
        )
        put(stuck(start=time.time() - (hours - 1) * 3600))
        later()
        later()
    assert subjects(hook) == ["Wheelspin: 1 insight came back"] * 2


@pytest.mark.parametrize("failing", ["hook", "box"])
def test_a_channel_that_fails_is_tried_again_without_repeating_the_other(hook, box, no_digest, failing):
    server, refusal = (hook, 503) if failing == "hook" else (box, "451 Try later")
    server.refusals += [refusal] * 2
    put(costly())
    (retry,) = later()
    assert retry.due_at > timezone.now() and server.received == []
    later()
    assert later() == []
    assert (len(hook.received), len(box.received)) == (1, 1)


def test_trace_text_is_no_mention_link_or_header(hook, box, no_digest):
    put(costly())
    Insight.objects.update(title="<!channel> @here [a](https://example.invalid)\r\nBcc: x@example.invalid")
    later()
    text, mail = hook.received[0]["text"], box.received[0]
    assert "&lt;!channel&gt;" in text
    assert not [each for each in ("<", "@here", "](", "://example.invalid") if each in text]
    assert "example.invalid" not in str(mail.items())
    assert mail.get_content_type() == "text/plain"


def test_recurring_work_waits_once_however_many_workers_start(hook, clock):
    put(last_week(calm))
    for _ in range(3):
        schedule.start()
    clock.now += schedule.CATCHING_UP
    waiting = work()
    assert sorted(job.kind for job in waiting) == sorted(schedule.RECURRING)
    assert all(job.due_at > timezone.now() for job in waiting)
    assert len(hook.received) == 1
