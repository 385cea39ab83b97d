"""The Celery app: on Redis for a team, else in the worker's own memory."""

from celery import Celery
from django.conf import settings

app = Celery(
    "wheelspin",
    broker=settings.REDIS_URL or "memory://localhost",
    include=["insights.worker.tasks"],
    fixups=[],
)
app.conf.update(
    task_default_queue="wheelspin",
    task_ignore_result=True,
    # The Job table brings back whatever the broker loses, so the broker need not try.
    task_publish_retry=False,
    # One at a time shares jobs fairly. A worker that is alone takes all, or it would pause between them.
    worker_prefetch_multiplier=1 if settings.REDIS_URL else 0,
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={} if settings.REDIS_URL else {"polling_interval": 0.05},
)
