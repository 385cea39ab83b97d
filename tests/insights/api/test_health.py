from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from ingest.jobs import queue
from ingest.models import Job
from tests.people import person

pytestmark = pytest.mark.django_db


def health(client):
    response = client.get("/healthz")
    return response.status_code, response.json()["jobs"]


def test_health_needs_no_login_and_waits_for_new_and_future_jobs(client):
    person("ada")
    queue.enqueue("any")
    queue.enqueue("any", at=timezone.now() + timedelta(days=1))
    assert health(client) == (200, "ok")


def test_an_overdue_job_is_a_fault_only_while_no_worker_is_at_the_queue(client):
    for _ in range(2):
        queue.enqueue("any", at=timezone.now() - timedelta(minutes=10))
    assert health(client) == (503, "stalled")
    first, _ = queue.to_send()
    assert health(client) == (200, "ok")
    queue.claim(first)
    Job.objects.update(sent_at=None)
    assert health(client) == (200, "ok")
    Job.objects.filter(id=first).update(due_at=timezone.now())
    assert health(client) == (503, "stalled")


def test_a_failing_database_is_reported_without_its_message(client):
    def fail(*_):
        raise OperationalError("no route to db.internal")

    with connection.execute_wrapper(fail):
        response = client.get("/healthz")
    assert response.status_code == 503
    assert response.json() == {"status": "failing", "database": "failing", "jobs": "unknown"}


def test_an_absent_redis_is_reported(client, settings, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/none"
    response = client.get("/healthz")
    assert (response.status_code, response.json()["redis"]) == (503, "failing")
