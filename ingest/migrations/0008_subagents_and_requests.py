"""Keep which subagent a step started, a call's request id, and whether a run was withdrawn."""

from typing import Any

import msgspec
import xxhash
import zstandard
from django.db import migrations, models

_STEPS_PER_PACK = 100


def note_subagents(apps: Any, _: Any) -> None:
    """Copy each subagent that a stored step names from its pack to its row."""
    steps = apps.get_model("ingest", "Step").objects
    packs = apps.get_model("ingest", "StepPack").objects.values_list("run", "run__agent", "number", "data")
    for run, agent, pack, data in packs.iterator(chunk_size=20):
        try:
            text = zstandard.decompress(data)
            packed = msgspec.json.decode(text) if b'"child":' in text else []
        except (zstandard.ZstdError, msgspec.DecodeError):
            continue  # the pipeline sets a damaged run aside, and says so
        for number, step in enumerate(packed, pack * _STEPS_PER_PACK):
            if child := step.get("child"):
                key = xxhash.xxh3_128_hexdigest(msgspec.json.encode((agent, child)))
                steps.filter(run=run, number=number).update(child_key=key)


class Migration(migrations.Migration):
    dependencies = [("ingest", "0007_prices")]

    operations = [
        migrations.AddField("modelcall", "request", models.TextField(blank=True, default="")),
        migrations.AddField("run", "withdrawn", models.BooleanField(default=False)),
        migrations.AddField("step", "child_key", models.CharField(max_length=32, null=True)),
        migrations.AddIndex(
            "run", models.Index(condition=models.Q(withdrawn=True), fields=["id"], name="run_withdrawn")
        ),
        migrations.AddIndex(
            "step",
            models.Index(
                condition=models.Q(child_key__isnull=False),
                fields=["run", "child_key", "shared_key", "inherited"],
                name="step_with_child",
            ),
        ),
        migrations.RunPython(note_subagents, migrations.RunPython.noop),
    ]
