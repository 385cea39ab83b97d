"""Redact what is stored again when the rules have changed, with no need for the logs.

First all text is redacted where it lies. The other stages then make anew what follows from the runs that
changed, and last the old bytes are wiped. Whatever is stored meanwhile has been through today's rules.
"""

from django.conf import settings
from django.db.models import F

from ingest import redact
from ingest.store.database import empty_journal, rebuild_file, writing
from ingest.store.search import entries
from insights.live.guard import trip_log
from insights.models import Redaction
from insights.pipeline.redaction.columns import redact_rows, tables_apart_from_runs
from insights.pipeline.redaction.hiding import Hider
from insights.pipeline.redaction.stages import REDACT, REDACT_PIECES, rows_of
from insights.pipeline.runner import OnProgress, run_due

_STAGES = (REDACT_PIECES, REDACT)
_JOURNAL_TRIES = 10  # a second each. The hourly tidying tries again


def hide_secrets(on_progress: OnProgress = lambda: None) -> None:
    """Bring all stored text up to today's rules. Call it before logs are read over what is stored."""
    if not Redaction.objects.exists():
        with writing():
            Redaction.objects.get_or_create(id=1, defaults=dict.fromkeys(("hidden", "wiped"), redact.VERSION))
    for stage in _STAGES:
        run_due(stage, on_progress)
    if Redaction.is_hidden():
        return
    while due := [stage for stage in _STAGES if stage.due()]:  # a run may have changed under its attempt
        run_due(due[0], on_progress)
    for run in REDACT.records().filter(error__gt="").values_list("run", flat=True):
        for rows in rows_of(run):
            redact_rows(rows, Hider().text)
        with writing():
            entries.remove(run)
    for model in tables_apart_from_runs():
        redact_rows(model._base_manager.all(), Hider().text)
        on_progress()
    trip_log.rewrite(settings.DATA_FOLDER / "guard", Hider().text)
    with writing():
        Redaction.objects.update(hidden=redact.VERSION, wiped=0)
        for stage in _STAGES:
            stage.records().filter(error="").delete()


def wipe_old_bytes() -> None:
    """Finish, once the stages have replaced what was made from the old text."""
    if Redaction.objects.filter(hidden=redact.VERSION).exclude(wiped=F("hidden")).exists():
        entries.drop_removed_words()
        rebuild_file()
        any(empty_journal() for _ in range(_JOURNAL_TRIES))
        with writing():
            Redaction.objects.update(wiped=F("hidden"))
