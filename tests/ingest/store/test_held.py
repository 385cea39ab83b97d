"""A run whose pieces come in batches ends as one build of them all, and a batch costs only what it adds."""

import random

import pytest

from ingest import store
from ingest.models import Assembly, ModelCall, Run, Step, Usage
from ingest.store import held, pieces
from tests import random_pieces
from tests.stored import emptied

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
        [{name: value for name, value in each.items() if name not in varying} for each in rows.values()]
        for rows in (
            Run.objects.all(),
            Step.objects.order_by("number"),
            ModelCall.objects.order_by("number"),
            Usage.objects.order_by("day", "model"),
        )
    ]
    return store.load(row).run, row.project.name, tables


@pytest.mark.parametrize("make", [random_pieces.trace, random_pieces.session])
def test_any_batches_with_restarts_and_other_workers_give_the_store_of_one_build(make, monkeypatch):
    for seed in range(6):
        rng = random.Random(seed)
        sent = list(random_pieces.in_batches(rng, make(rng, rng.randint(20, 60))))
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
