"""A new version, price or setting redoes what depends on it, and nothing else."""

from collections import Counter

import pytest
from msgspec.structs import replace

from ingest.models import Project, Usage
from ingest.trace.rates import Rates
from insights import pipeline
from insights.accounts.access import LOCAL
from insights.detectors.registry import DETECTORS
from insights.models import Finding
from insights.pipeline import detect, price
from insights.pipeline.replay import REPLAY
from insights.queries.call_counts import by_day, rows_of, tools
from insights.queries.filters import Filter
from tests.builder import MODEL
from tests.insights.pipeline.samples import looping, report, stumbling
from tests.stored import put

pytestmark = pytest.mark.django_db


@pytest.fixture
def calls(monkeypatch):
    """Four stored runs, and from then on a count of each detector's calls and of the runs loaded."""
    other = looping("other", cwd="/home/dev/blog").run
    other.calls = [replace(call, model="claude-opus-4-1") for call in other.calls]
    put(stumbling("a"), stumbling("b"), stumbling("c"), other)
    counts = Counter()

    def counted(name, function):
        def call(*arguments):
            counts[name] += 1
            return function(*arguments)

        return function and call

    for kind, each in DETECTORS.items():
        across = each.across and replace(
            each.across,
            extract=counted(kind, each.across.extract),
            compare=counted(f"compare {kind}", each.across.compare),
        )
        monkeypatch.setitem(DETECTORS, kind, replace(each, find=counted(kind, each.find), across=across))
    monkeypatch.setattr(detect, "load", counted("load", detect.load))
    return counts


def raise_version(monkeypatch, kind):
    monkeypatch.setitem(DETECTORS, kind, replace(DETECTORS[kind], version=DETECTORS[kind].version + 1))


def test_a_new_time_zone_moves_days_and_runs_no_detector(calls, settings):
    settings.TIME_ZONE = "Pacific/Honolulu"  # where the runs began on Sunday evening
    pipeline.settle()
    for model in (Usage, Finding):
        assert {str(day) for day in model.objects.values_list("day", flat=True)} == {"2026-03-01"}
    assert set(map(str, by_day(rows_of(tools(Filter(), LOCAL)), "times"))) == {"2026-03-01"}
    assert (calls, REPLAY.due()) == ({}, [])


def test_one_detectors_new_version_runs_only_that_detector(calls, monkeypatch):
    before = report()
    raise_version(monkeypatch, "echo")
    pipeline.settle()
    assert (calls, REPLAY.due()) == ({"load": 4, "echo": 4}, [])
    assert report() == before


def test_a_new_version_of_a_detector_that_compares_runs_compares_each_project_once(calls, monkeypatch):
    raise_version(monkeypatch, "recurring-error")
    pipeline.settle()
    assert calls == {"load": 4, "recurring-error": 4, "compare recurring-error": 2}


def test_a_new_version_words_its_insights_again(calls, monkeypatch):
    old = DETECTORS["recurring-error"]
    reworded = replace(old, version=old.version + 1, word=lambda runs: old.word(runs)._replace(title="New"))
    monkeypatch.setitem(DETECTORS, old.kind, reworded)
    pipeline.settle()
    assert [each["title"] for each in report()["insights"] if each["kind"] == old.kind] == ["New"]


def test_an_own_price_runs_only_the_detectors_that_read_prices_on_that_models_runs(calls):
    pipeline.set_price(MODEL, dict.fromkeys(Rates.__struct_fields__, 1))
    pipeline.settle()
    assert calls == {"load": 3, "cache-rebuild": 3, "long-context": 3, "repeated-ask": 3, "unused-cache": 3}


def test_a_new_price_list_that_changes_no_price_runs_no_detector(calls, monkeypatch):
    monkeypatch.setattr(price, "bundled_version", lambda: "newer")
    assert len(price.PRICE.due()) == 4
    pipeline.settle()
    assert (calls, price.PRICE.due()) == ({}, [])


def test_a_threshold_runs_only_its_detector_in_its_project(calls):
    pipeline.tune(Project.objects.get(name="blog"), {"heavy-output": {"min_calls": 3}}, [])
    pipeline.settle()
    assert calls == {"load": 1, "heavy-output": 1, "compare heavy-output": 1}


def test_another_embedding_model_only_compares_requests_again(calls, monkeypatch):
    monkeypatch.setenv("WHEELSPIN_EMBEDDING_MODEL", "another")
    pipeline.settle()
    assert calls == {"compare repeated-ask": 2}
