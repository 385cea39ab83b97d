"""Work that is done outside the writers' lock, or in other processes, ends as it would have alone."""

import os
import signal

import pytest

from ingest import store
from ingest.jobs import processes
from ingest.models import Run
from insights import pipeline
from insights.models import Finding, Insight, Status
from insights.pipeline import charge, runner, settling
from tests.insights.pipeline.samples import looping, report, stumbling
from tests.stored import put


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("children_die", [False, True])
def test_settling_in_parallel_gives_the_same_report(transactional_db, monkeypatch, children_die):
    runs = [*map(stumbling, "abc"), looping("d", cwd="/home/dev/blog")]
    put(*runs)
    alone = report()
    Run.objects.all().delete()
    Insight.objects.all().delete()
    monkeypatch.setattr(processes, "_start_method", lambda: "fork")
    monkeypatch.setattr(runner, "_GRACE", ())
    if children_die:
        monkeypatch.setattr(settling, "analyse_again", die)
    for each in runs:
        store.save(each.run, store.Origin("runs.jsonl", "imported"))
    with processes.Children(2) as children:
        pipeline.settle(children=children)
    assert report() == alone


def test_a_change_while_a_run_is_being_charged_is_not_lost(db, monkeypatch):
    put(looping("a"))
    Finding.objects.update(charged=False)
    price = charge.profile_of

    def interrupted(*arguments):
        Insight.objects.update(status=Status.FALSE_ALARM)
        return price(*arguments)

    monkeypatch.setattr(charge, "profile_of", interrupted)
    pipeline.settle()
    assert report()["totals"]["waste_usd"] == 0
