import os

from ingest.jobs import processes
from tests.command import wait_for


def pauses(caplog):
    return [record.args[-1] for record in caplog.records if "starts again" in record.msg]


def test_a_child_that_keeps_dying_is_restarted_with_a_growing_pause(monkeypatch, caplog):
    monkeypatch.setattr(processes, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(processes, "LONGEST_PAUSE_SECONDS", 0.03)
    with processes.supervised(os._exit, 1):
        wait_for(lambda: len(pauses(caplog)) >= 4)
    assert pauses(caplog)[:4] == [0.01, 0.02, 0.03, 0.03]


def test_the_pause_starts_afresh_after_a_child_that_lived_long(monkeypatch, caplog):
    monkeypatch.setattr(processes, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(processes, "HEALTHY_SECONDS", 0)
    with processes.supervised(os._exit, 1):
        wait_for(lambda: len(pauses(caplog)) >= 2)
    assert pauses(caplog)[:2] == [0.01, 0.01]
