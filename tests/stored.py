"""Put built runs into the test database, as an import would."""

import copy
from contextlib import contextmanager

from django.db import transaction

from ingest import store
from ingest.jobs import queue
from ingest.models import Job, Run
from ingest.store import stale_days
from insights import pipeline
from insights.pipeline.replay import REPLAY
from insights.pipeline.runner import run_due
from insights.worker import tasks


def put(*builders, person=None, file="runs.jsonl"):
    """Store and analyse these runs, and give their rows."""
    runs = [getattr(builder, "run", builder) for builder in builders]
    for run in runs:
        result = store.save(copy.deepcopy(run), store.Origin(file, "imported", person))
        if isinstance(result, store.Stored):
            pipeline.analyse(result)
    pipeline.settle()
    run_due(REPLAY)
    rows = Run.objects.filter(person=person)
    return [rows.filter(key=store.key_of(run.agent, run.source_id)).first() for run in runs]


def by_hand():
    """Change stored runs' figures within this, so that their rollups follow."""
    return stale_days.changing(list(Run.objects.values_list("id", flat=True)))


def work():
    """Do the jobs that are due, here and now, as a worker would."""
    while due := queue.to_send():
        for job in due:
            tasks.perform(job)
    return list(Job.objects.all())


@contextmanager
def emptied():
    """Undo what is stored inside, so that one test can try several imports."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
