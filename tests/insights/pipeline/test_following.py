"""What is analysed while a run grows, and that it ends as one import does."""

import copy

import pytest

from ingest import store
from insights import pipeline
from insights.pipeline.replay import REPLAY
from tests.clock import Clock
from tests.insights.pipeline.samples import looping, report, stumbling
from tests.stored import work

pytestmark = pytest.mark.django_db


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def follow(builder):
    pipeline.follow_up(store.save(copy.deepcopy(builder.run), store.Origin("runs.jsonl", "imported")))


def test_a_small_run_s_insight_shows_at_once(clock):
    follow(looping("a"))
    assert [each["kind"] for each in report()["insights"]] == ["error-loop"]


def test_followed_runs_end_as_one_import(clock):
    runs = [*map(stumbling, "abc"), looping("d")]
    for _ in range(2):
        for each in runs:
            follow(each.reply("More."))
        clock.wait(1)
    clock.wait(10)
    followed = report()
    assert (work(), REPLAY.due()) == ([], [])
    pipeline.settle()
    assert report() == followed
