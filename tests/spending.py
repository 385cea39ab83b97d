"""Runs that cost what a test says, and a clock to see them by."""

from datetime import UTC, datetime

from django.utils import timezone

from ingest import store
from ingest.trace import Tokens
from tests.builder import RATES, RunBuilder


def march(day, hour=12):
    """A moment of March 2026, which begins on a Sunday."""
    return datetime(2026, 3, day, hour, tzinfo=UTC)


def set_clock(monkeypatch, moment):
    """Stop the clock. Rows whose time is a default keep the real one."""
    monkeypatch.setattr(timezone, "now", lambda: moment)


def spend(usd, at, project="shop", **fields):
    """Store a run that cost this much, with no analysis."""
    run = RunBuilder(cwd=f"/home/dev/{project}", at=at.timestamp(), **fields).prompt("Go on.")
    run.reply("Done.", tokens=Tokens(output=round(usd / RATES.output)))
    store.save(run.run, store.Origin("runs.jsonl", "imported", None))
