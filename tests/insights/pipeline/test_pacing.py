"""A subject that keeps changing rests by what it costs, on a clock that the test moves."""

import pytest

from ingest.models import Job
from ingest.store import writing
from insights.models import Pace
from insights.pipeline import pacing
from tests.clock import Clock

pytestmark = pytest.mark.django_db
TASK = "test"


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def change():
    with writing():
        pacing.note(TASK, 1)
        pacing.book()


def costing(clock, seconds, done):
    def part(_):
        clock.spend(seconds)
        done.append(clock.now)

    return part


@pytest.mark.parametrize(("cost", "every"), [(0.05, 0.2), (0.05, 1), (2, 20)])
def test_a_task_takes_a_small_share_however_dear_it_is_and_however_often_its_subject_changes(
    clock, cost, every
):
    done = []
    parts, start = [costing(clock, cost, done)], clock.now
    for _ in range(40):
        change()
        clock.now += every * 0.99
        pacing.take_turn(TASK, 1, parts)
        clock.now += every * 0.01
    put_off = every / pacing.QUIET_PART
    assert done
    assert (len(done) - 1) * cost <= (clock.now - start + put_off) / pacing.REST


def test_a_task_is_done_soon_after_the_last_change_and_then_forgotten(clock):
    done = []
    tasks = {TASK: [costing(clock, 2, done)]}
    change()
    pacing.take_turns(tasks)
    change()
    pacing.take_turns(tasks)
    assert len(done) == 1
    assert pacing.resting(TASK) == {1}
    assert Job.objects.get().due_at.timestamp() == pytest.approx(clock.now + 14, abs=0.5)

    clock.now += 15
    pacing.take_turns(tasks)
    assert (len(done), pacing.resting(TASK)) == (2, set())
    clock.now += pacing.LONGEST_REST_SECONDS
    pacing.take_turns(tasks)
    assert (len(done), Pace.objects.count()) == (2, 0)


def test_dear_parts_take_a_turn_each_and_a_change_between_them_is_not_lost(clock):
    first, second = [], []
    tasks = {TASK: [costing(clock, 1, first), costing(clock, 1, second)]}
    change()
    pacing.take_turns(tasks)
    assert (len(first), len(second)) == (1, 0)
    change()
    for _ in range(5):
        clock.now += 60
        pacing.take_turns(tasks)
    assert (len(first), len(second)) == (2, 2)


def test_a_change_during_a_turn_gets_another_turn(clock):
    change()
    pacing.take_turns({TASK: [lambda _: change()]})
    assert pacing.resting(TASK) == {1}


def test_a_turn_that_is_cut_short_stays_due(clock):
    done = []
    change()
    with pytest.raises(ZeroDivisionError):
        pacing.take_turns({TASK: [lambda _: 1 / 0]})
    pacing.take_turns({TASK: [done.append]})
    assert done == [1]
