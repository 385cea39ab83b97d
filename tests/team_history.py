"""Runs for the tests of reports, notices and care of the data."""

from django.apps import apps
from django.db import models

from ingest.store.database import unpack
from tests.builder import START, RunBuilder

DAY = 86400


def stuck(name=None, day=0, command="make build", times=8, start=START, **fields):
    """A run that repeats one failing command. All with one command and folder make one insight."""
    run = RunBuilder(name, at=start + day * DAY, **fields).prompt(f"Get {command} to pass.")
    return run.repeat(times, command, "error: the target is missing", exit_code=2).reply("I could not.")


def calm(name=None, day=0, start=START, **fields):
    run = RunBuilder(name, at=start + day * DAY, **fields)
    run.prompt(f"Look at {run.run.source_id}.")
    for number in range(8):
        run.read(f"{run.run.source_id}/{number}.py", f"{run.run.source_id} {number}")
    return run.reply("Done.")


def tables_that_hold(text):
    """Searches every column of the store, compressed ones too."""
    found = set()
    for model in apps.get_models():
        for field in model._meta.fields:
            for value in model._base_manager.values_list(field.attname, flat=True):
                is_packed = isinstance(field, models.BinaryField) and field.name not in (
                    "pairs",
                    "grams",
                    "rows",
                )
                said = unpack(value, object) if is_packed and value else value
                if text.lower() in str(said).lower():
                    found.add(model.__name__)
    return found
