"""A run whose pieces come in batches ends as one build of them all, and a batch costs only what it adds."""

import random
from collections import Counter
from unittest.mock import Mock

import pytest

from ingest import store
from ingest.formats.otlp import reader as otlp
from ingest.imports import feed
from ingest.models import Assembly, ImportedFile, ModelCall, Piece, Run, Step, Usage
from ingest.store import held, pieces, rows
from insights.models import Pace
from insights.pipeline import assemble, pacing
from insights.pipeline.catching_up import catch_up
from tests import random_pieces, spans, telemetry
from tests.insights.api.samples import JSON
from tests.stored import emptied, work

pytestmark = pytest.mark.django_db
ORIGIN = store.Origin("spans", "shop")


def build(may_grow=True):
    for assembly in Assembly.objects.filter(stale=True):
        pieces.assemble(assembly, may_grow)


def stored():
    """All that is stored of the one run, but for what counts its changes."""
    if not (row := Run.objects.filter(withdrawn=False).first()):
        return None
    varying = {"id", "revision", "place_id", "project_id", "unmerged_project_id", "created_at"}
    tables = [
        [{name: value for name, value in each.items() if name not in varying} for each in table.values()]
        for table in (
            Run.objects.all(),
            Step.objects.order_by("number"),
            ModelCall.objects.order_by("number"),
            Usage.objects.order_by("day", "model"),
        )
    ]
    return store.load(row).run, row.project.name, tables


@pytest.mark.parametrize("make", [random_pieces.trace, random_pieces.session])
def test_any_batches_with_restarts_and_other_workers_give_the_store_of_one_build(make, monkeypatch):
    for seed in range(2):
        rng = random.Random(seed)
        sent = list(random_pieces.in_batches(rng, make(rng, rng.randint(20, 45))))
        with emptied():
            for batch in sent:
                pieces.keep(batch, ORIGIN)
                if rng.random() < 0.05:
                    monkeypatch.setattr(held, "_held", {})
                build(may_grow=rng.random() < 0.9)
            grown = stored()
        with emptied():
            pieces.keep([piece for batch in sent for piece in batch], ORIGIN)
            build(may_grow=False)
            assert grown == stored(), seed


def turn(number):
    """A model call and its tool run, in a step of the agent's that ends after them."""
    at, first, call = 10 * number, 3 * number, f"c{number}"
    return [
        spans.span(first, first + 2, at, at + 2, spans.chat([spans.QUESTION], [spans.asks(call, 7)], (9, 1))),
        spans.span(first + 1, first + 2, at + 3, at + 4, spans.tool(call, 7, f"In town {number}")),
        spans.span(first + 2, 1, at, at + 5, spans.AGENT | spans.usage(9, 1)),
    ]


def as_spans(*numbers, root=()):
    return spans.request(*root, *(span for number in numbers for span in turn(number)))


def under_an_early_root(*numbers):
    return as_spans(*numbers, root=[spans.span(1, None, 0, 9999, spans.AGENT | spans.usage(900, 100))])


def as_events(*numbers):
    events = telemetry.as_events(max(numbers))
    return telemetry.logs(*(event for number in numbers for event in events[2 * number - 1 : 2 * number + 1]))


def keep(request):
    pieces.keep(otlp.pieces(request, Counter()), ORIGIN)


@pytest.mark.parametrize("request_of", [as_spans, under_an_early_root, as_events])
def test_a_batch_decodes_its_own_pieces_and_writes_only_the_steps_from_its_first_on(request_of, monkeypatch):
    keep(request_of(*range(1, 99)))
    build()
    decoded, written = Mock(wraps=held.unpack), Mock(wraps=rows.step_row)
    monkeypatch.setattr(held, "unpack", decoded)
    monkeypatch.setattr(rows, "step_row", written)
    for numbers in ([99], [101, 102], [100, 99], [103]):  # one is late, and one comes twice
        keep(request_of(*numbers))
        build()
    assert decoded.call_count <= 5 * 3
    assert written.call_count == 5 + 2
    grown = stored()
    Assembly.objects.update(stale=True, run=None)
    Run.objects.all().delete()
    build(may_grow=False)
    assert (grown, len(grown[0].calls)) == (stored(), 103)


def test_a_deleted_piece_leaves_the_run_that_is_held():
    keep(as_spans(1, 2))
    build()
    Piece.objects.filter(key=store.key_of(turn(2)[1]["spanId"])).delete()
    keep(as_spans(3))
    build()
    assert [step.result for step in stored()[0].steps if step.tool] == ["In town 1", None, "In town 3"]


def test_what_is_held_is_bounded(monkeypatch):
    monkeypatch.setattr(held, "MOST_BYTES", 30_000)
    for number in range(1, 8):
        keep(spans.request(*(span | {"traceId": f"{number:032x}"} for span in turn(1))))
        build()
    assert 0 < sum(each.size for each in held._held.values()) <= 30_000


def test_a_large_trace_rests_after_a_turn_and_is_then_brought_up_to_date(client, monkeypatch):
    monkeypatch.setattr(assemble, "LARGE_RUN", 1)
    monkeypatch.setattr(pacing, "REST", 100_000)
    monkeypatch.delitem(pacing.OTHER_RESTS, assemble.ASSEMBLING)
    for number in (1, 2):
        client.post("/v1/traces", as_spans(number), JSON)
        work()
    assert Run.objects.get().model_calls == 1
    Pace.objects.filter(task=assemble.ASSEMBLING).update(due_at=0)
    catch_up()
    assert Run.objects.get().model_calls == 2


def test_a_feed_of_many_traces_adds_its_new_ones_without_counting_them_all(client, monkeypatch):
    monkeypatch.setattr(feed, "_is_time_to_count", lambda arrival: not arrival.finished_at)
    for number in (1, 2, 2, 3):
        sent = (span | {"traceId": f"{number:032x}"} for span in turn(1))
        client.post("/v1/traces", spans.request(*sent), JSON)
    assert ImportedFile.objects.get().runs == 3
