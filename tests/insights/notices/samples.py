"""A clock and runs for the tests of notices."""

import time
from datetime import timedelta

from django.utils import timezone

from ingest.models import Job
from tests.stored import work
from tests.team_history import DAY, stuck


class Clock:
    """Django's clock, also where it is a field's default. It moves only when told to."""

    def __init__(self):
        self.now = timezone.now()

    def run(self, minutes, step=1, meanwhile=lambda: None):
        """Let time pass with a worker at the queue, which is woken every `step` minutes."""
        for _ in range(minutes // step):
            self.now += timedelta(minutes=step)
            meanwhile()
            work()

    def skip_to_next_job(self):
        self.now = Job.objects.filter(status="queued").earliest("due_at").due_at
        work()


def costly(days_ago=0.1, start=None, **fields):
    """Enough waste in one run to be severe."""
    run = stuck(start=start or time.time() - days_ago * DAY, **fields)
    for call in run.run.calls:
        call.tokens = type(call.tokens)(input=150_000, output=150_000)
    return run


def subjects(hook):
    return [body["text"].partition("\n")[0] for body in hook.received]
