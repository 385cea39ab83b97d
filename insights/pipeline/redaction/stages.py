"""The stages that redact a stored run, and the pieces of one, again. Neither writes if nothing is new."""

from typing import Any

import msgspec
from django.db.models import F, QuerySet

from ingest import redact, trace
from ingest.formats.shared.cuts import safe_title
from ingest.models import Assembly, Piece, Place, Project, Run
from ingest.store import key_of, pieces, writing
from ingest.store.database import in_pages, pack, unpack
from ingest.store.rewriting import Rewrite, rewrite_of
from insights.models import Event, Insight, Plan, Redaction
from insights.pipeline import aliases, rollups
from insights.pipeline.findings import fingerprint, subject_of
from insights.pipeline.redaction.columns import Hide, changes_in, redact_rows, tables_of_runs
from insights.pipeline.redaction.hiding import Hider, taken_out
from insights.pipeline.stage import Attempt, Id, Stage, unread


def _version() -> str:
    return key_of(redact.VERSION)


def _waiting(stage: Stage) -> list[Id]:
    """Find all subjects while the store is behind. What a sender says of its own rules counts for nothing."""
    return [] if Redaction.is_hidden() else unread(stage)


def rows_of(run_id: int) -> list[QuerySet[Any]]:
    """Select a run's rows in every table that has text, but for its packs."""
    return [model._base_manager.filter(**{field: run_id}) for model, field in tables_of_runs().items()]


def _way_for(rows: QuerySet[Any], hider: Hider) -> Hide:
    """Choose by whether the rows hold a log's own words, or what analysis made of them."""
    return hider.name if rows.model._meta.app_label == "ingest" else hider.text


def _redact_run(attempt: Attempt) -> None:
    if (row := Run.objects.filter(id=attempt.id).first()) is None:
        return
    hider = Hider()
    rewrite = rewrite_of(row, hider.learn)
    # All are read, since a secret that one table gives away may lie bare in another.
    tables = [rows for rows in rows_of(row.id) if list(changes_in(rows, _way_for(rows, hider)))]
    with writing():
        if attempt.is_current():
            if rewrite.packs or tables or safe_title(row.title) != row.title:
                _write(row, rewrite, hider)
                attempt.revision = row.revision + 1
            attempt.finish()


def _write(row: Run, rewrite: Rewrite, hider: Hider) -> None:
    before = dict(row.findings.values_list("id", "data"))
    _rename_project(row)
    rewrite.write()
    for rows in rows_of(row.id):
        redact_rows(rows, _way_for(rows, hider))
    _keep_ids(row, before, rewrite)
    insights = Insight.objects.filter(id__in=row.findings.values("insight"))
    for rows in (
        insights,
        Event.objects.filter(insight__in=insights),
        Plan.objects.filter(pk=row.project_id),
    ):
        redact_rows(rows, hider.text)
    rollups.forget_runs([row.id])
    Run.objects.filter(id=row.id).update(title=safe_title(row.title), revision=F("revision") + 1)


def _keep_ids(row: Run, before: dict[int, str], rewrite: Rewrite) -> None:
    """See that the insights of the findings that changed, or whose steps did, keep their ids."""
    for each in row.findings.select_related("insight__project"):
        if each.data != before[each.id] or not rewrite.changed.keys().isdisjoint(each.steps):
            if (now := subject_of(each.data)) != subject_of(before[each.id]):
                aliases.add(fingerprint(each.insight.project.name, each.insight.kind, now), each.insight_id)
            aliases.flag(each)


def _rename_project(row: Run) -> None:
    """Hide in a project's name, which is in lower case, a secret of the folder that it was named for."""
    told = (row.cwd, row.repository, row.service, row.file)
    marks = [pair for each in told for pair in taken_out(each, redact.redact_text(each))]

    def hide(name: str) -> str:
        for secret, mark in marks:
            name = name.replace(secret.lower(), mark)
        return name

    if hide(row.clue_name) != row.clue_name:
        Run.objects.filter(id=row.id).update(clue_name=hide(row.clue_name))
        redact_rows(Place.objects.filter(id=row.place_id or 0), hide)
        redact_rows(Project.objects.filter(id=row.unmerged_project_id), hide)


def _redact_pieces(attempt: Attempt) -> None:
    changed = []
    for row in in_pages(Piece.objects.filter(assembly=attempt.id), 20):
        old = unpack(row.data, trace.Piece)
        if (new := pieces.redacted(old)) != old:
            row.key, row.size, row.data = key_of(new.key), len(msgspec.json.encode(new)), pack(new)
            changed.append(row)
    with writing():
        if attempt.is_current():
            for row in changed:
                versions = {"reader_version": row.reader_version, "redaction_version": row.redaction_version}
                Piece.objects.filter(assembly=attempt.id, key=row.key, **versions).exclude(id=row.id).delete()
                Piece.objects.filter(id=row.id).update(key=row.key, size=row.size, data=row.data)
            attempt.finish()


REDACT = Stage("redact", Run, _version, _redact_run, _waiting)
REDACT_PIECES = Stage("redact pieces", Assembly, _version, _redact_pieces, _waiting)
