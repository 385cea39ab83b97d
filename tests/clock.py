"""The time and the processor time that paces go by, which pass only when a test says so."""

import time
from datetime import UTC, datetime
from types import SimpleNamespace

from ingest.jobs import queue
from insights.pipeline import pacing
from tests.stored import work


class Clock:
    def __init__(self, monkeypatch):
        self.now, self.spent = float(round(time.time())), 0.0
        monkeypatch.setattr(pacing, "time", lambda: self.now)
        monkeypatch.setattr(pacing, "thread_time", lambda: self.spent)
        monkeypatch.setattr(
            queue, "timezone", SimpleNamespace(now=lambda: datetime.fromtimestamp(self.now, UTC))
        )

    def spend(self, seconds):
        self.now += seconds
        self.spent += seconds

    def wait(self, seconds):
        """Let time pass, with a worker at the queue."""
        for _ in range(seconds):
            self.now += 1
            work()
