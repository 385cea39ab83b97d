from random import Random

from insights.replay.choosing import has_stopped
from tests.plan_samples import DAY


def daily(marks, days=1):
    return [(number * days * DAY, mark == "x") for number, mark in enumerate(marks)]


def test_a_problem_has_stopped_after_more_clean_runs_than_chance_gives():
    assert has_stopped(daily("xxxx......"))
    assert has_stopped(daily("...."))
    assert not has_stopped(daily("x...x....x...."))
    assert not has_stopped(daily("xxxx.......x"))


def test_a_day_of_other_work_is_no_stop():
    assert not has_stopped(daily("x" * 20 + "." * 20, days=0.05))


def test_a_steady_problem_is_seldom_said_to_have_stopped():
    chance = Random(1)
    histories = (daily(["x" if chance.random() < 0.2 else "." for _ in range(60)]) for _ in range(1000))
    assert sum(map(has_stopped, histories)) <= 50
