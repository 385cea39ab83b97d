import time
from email.utils import formatdate

import pytest

from ingest.sources.retry import TryAgain, asked_wait, growing_pause, retrying


def failing(*faults):
    left = list(faults)

    def call():
        if left:
            raise left.pop(0)
        return "done"

    return call


def test_the_pause_doubles_up_to_the_longest_unless_the_fault_names_one():
    slept, told = [], []
    call = failing(
        TryAgain("down"), TryAgain("down"), TryAgain("busy", 30), TryAgain("down"), TryAgain("big", 0)
    )
    assert retrying(call, attempts=None, longest=5, sleep=slept.append, on_wait=told.append) == "done"
    assert slept == [1, 2, 30, 5, 0]
    assert told[2] == "busy; trying again in 30 s"


def test_the_last_fault_is_raised_with_no_pause_after_it():
    slept = []
    with pytest.raises(TryAgain, match="second"):
        retrying(failing(TryAgain("first"), TryAgain("second")), attempts=2, longest=5, sleep=slept.append)
    assert slept == [1]


def test_other_errors_are_not_tried_again():
    with pytest.raises(KeyError):
        retrying(failing(KeyError("bug")), attempts=5, longest=5, sleep=pytest.fail)


def test_an_outage_of_weeks_does_not_overflow_the_pause():
    assert growing_pause(100_000) == 60


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("0", 1), ("soon", None), ("", None)])
def test_retry_after_in_seconds(header, seconds):
    assert asked_wait(header) == seconds


def test_retry_after_as_a_date():
    assert 500 < asked_wait(formatdate(time.time() + 600, usegmt=True)) <= 600
