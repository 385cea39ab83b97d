"""Another process comes between two steps of this one."""

import pytest

from ingest import store
from ingest.models import Run
from ingest.store.rows import Rows
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.pipeline import compare, runner
from insights.pipeline.stage import Stage
from insights.queries.filters import Filter
from insights.queries.report import build
from tests.builder import MODEL
from tests.insights.pipeline.samples import stumbling
from tests.stored import put

pytestmark = pytest.mark.django_db
FREE = dict.fromkeys(("input", "cache_read", "cache_write_5m", "cache_write_1h", "output"), 0)


def arrive(builder):
    """As far as a worker takes a run while it reads an upload."""
    pipeline.analyse(store.save(builder.run, store.Origin("runs.jsonl", "imported")))


def interrupt(monkeypatch, owner, name, meanwhile):
    """Do `meanwhile` just after the next call of a function."""
    function = getattr(owner, name)

    def interrupted(*arguments, **options):
        monkeypatch.setattr(owner, name, function)
        result = function(*arguments, **options)
        meanwhile()
        return result

    monkeypatch.setattr(owner, name, interrupted)


def make_free():
    pipeline.set_price(MODEL, FREE)
    pipeline.settle()


def test_a_price_that_is_set_while_a_run_is_saved_applies_to_it(monkeypatch):
    interrupt(monkeypatch, Rows, "__init__", make_free)
    put(stumbling("a"))
    assert Run.objects.get().cost_usd == 0


def test_a_price_that_is_set_while_runs_wait_to_be_charged_applies_to_their_waste(monkeypatch):
    arrive(stumbling("a", tries=4))
    interrupt(monkeypatch, Stage, "due", make_free)
    pipeline.refresh()
    [loop] = build(Filter(), LOCAL)["insights"]
    assert loop["waste_usd"] == 0


def test_a_slow_comparison_does_not_undo_a_newer_one(monkeypatch):
    for name in "abc":
        arrive(stumbling(name))
    slow = []
    with monkeypatch.context() as held_up:
        held_up.setattr(compare, "_write", lambda *arguments: slow.append(arguments))
        runner.run_due(compare.comparisons()["recurring-error"])
    write = compare._write

    def both(attempt, kind, old, new):
        write(attempt, kind, old, new)
        if kind == "recurring-error":
            write(*slow.pop())

    pipeline.tune(Run.objects.first().project, {"recurring-error": {"min_runs": 4}}, [])
    with monkeypatch.context() as racing:
        racing.setattr(compare, "_write", both)
        pipeline.settle()
    pipeline.settle()
    assert build(Filter(), LOCAL)["insights"] == []
