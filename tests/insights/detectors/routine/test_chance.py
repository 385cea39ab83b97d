import random

import pytest

from ingest.actions import Action
from insights.detectors.routine.chores import Chore, Move, Role
from insights.detectors.routine.families import routines

CHORES = [f"just {name}" for name in "abcdefghijkl"]


def noise(seed, runs, skew=0):
    """Runs that each do six of the twelve chores in random order. With `skew`, the first are commoner."""
    dice = random.Random(seed)

    def draw():
        return sorted(CHORES, key=lambda chore: dice.expovariate((CHORES.index(chore) + 1) ** -skew))[:6]

    return [dice.sample(draw(), 6) for _ in range(runs)]


def found(runs):
    """The sorted chores of each routine."""

    def chore(index, shape):
        return Chore(
            shape, Role.WORK, Action.RUN, "Bash", [Move(index, index, None, None, shape, True, True)]
        )

    stretches = {number: [[chore(*each) for each in enumerate(run)]] for number, run in enumerate(runs)}
    return [sorted(each.subject.split(" → ")) for each in routines(stretches, 3)]


def plant(runs, chores, times, shuffled=False):
    dice = random.Random(times)
    for run in runs[:times]:
        run[:] = [each for each in run if each not in chores]
        at = dice.randint(0, len(run))
        run[at:at] = dice.sample(chores, len(chores)) if shuffled else chores
    return runs


@pytest.mark.parametrize(("runs", "seeds", "skew"), [(30, 20, 0), (30, 20, 2), (400, 3, 0), (2000, 1, 1)])
def test_chores_in_random_order_are_no_routine(runs, seeds, skew):
    assert [each for seed in range(seeds) for each in found(noise(seed, runs, skew))] == []


def test_a_true_pair_makes_no_routine_of_what_follows_it():
    assert not found(plant(noise(1, 400), CHORES[:2], 400))


def test_long_runs_that_each_hold_every_order_are_no_routine():
    dice = random.Random(1)
    assert not found([dice.choices(CHORES[:5], k=200) for _ in range(5)])


@pytest.mark.parametrize("shuffled", [False, True])
def test_three_runs_are_enough_for_chores_that_never_occur_apart(shuffled):
    own = ["just x", "just y", "just z"]
    assert found(plant(noise(2, 200), own, 3, shuffled)) == [own]


@pytest.mark.parametrize(("times", "shuffled"), [(25, False), (50, True)])
def test_a_routine_of_common_chores_is_found_among_them(times, shuffled):
    assert found(plant(noise(3, 400), CHORES[:3], times, shuffled)) == [CHORES[:3]]


@pytest.mark.parametrize("runs", [3, 10, 100])
def test_chores_that_are_all_a_project_does_are_one_routine_in_any_order(runs):
    assert found(plant([[] for _ in range(runs)], CHORES[:3], runs, shuffled=True)) == [CHORES[:3]]
