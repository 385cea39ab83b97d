"""A store that older rules filled, which here are rules that find nothing."""

import io
import json
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
import zstandard
from django.apps import apps
from django.db import OperationalError, connection, models
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from ingest import redact, store, trace
from ingest.jobs import queue
from ingest.models import Assembly, Import, Job, Project, Run, StepPack
from ingest.store import pieces
from ingest.store.database import pack
from ingest.trace.reading import Reading
from insights import pipeline
from insights.api import redacting
from insights.live.guard import known_errors, trip_log
from insights.live.guard.knowledge import Known
from insights.live.guard.tuning import DEFAULTS
from insights.live.guard.window import Call
from insights.models import Alias, Insight, LiveTrip, Redaction, StageRecord, Status, Tuning
from insights.notices import channels, delivery
from insights.pipeline.fixing import fix_for
from insights.pipeline.importing import import_paths
from insights.pipeline.redaction import stages
from insights.pipeline.redaction.hiding import Hider
from insights.timeline.failures import failure_of
from insights.upkeep.retention import expire
from insights.worker import tasks
from tests import spans
from tests.builder import START, RunBuilder
from tests.insights.pipeline.samples import DAY, looping, report
from tests.logs import claude_code_log
from tests.stored import put

pytestmark = pytest.mark.django_db

VALUE = "Zq7xK2mVw9LpT4bRn8Hc"
SECRET = f"DB_PASSWORD={VALUE}"


@contextmanager
def older_rules():
    def forget():
        for each in vars(redact).values():
            if hasattr(each, "cache_clear"):
                each.cache_clear()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(redact, "VERSION", redact.VERSION - 1)
        patch.setattr(redact, "find_secrets", lambda *_: [])
        forget()
        yield
    forget()


def leaks():
    """Search every column of every table, also of one with no model, for the start of the secret."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            for row in cursor.fetchall():
                for column, value in zip(cursor.description, row, strict=True):
                    if isinstance(value, bytes | memoryview):
                        value = bytes(value)
                        with suppress(zstandard.ZstdError):
                            value = zstandard.decompress(value)
                    if VALUE[:8].lower() in str(value).lower():
                        found.add(f"{table}.{column[0]}")
    return found


def leaky(name, day=0, **fields):
    builder = RunBuilder(name, at=START + day * DAY, title=f"Open postgres://app:{VALUE[:10]}…", **fields)
    builder.prompt(f"Deploy the shop to staging with {SECRET} and tell me how it went")
    builder.bash(f"{SECRET} python seed.py", "bash: line 1: python: command not found", exit_code=127)
    builder.bash(f"{SECRET} uv run python seed.py", "Seeded.")
    builder.repeat(5, f"{SECRET} make deploy", f"Error: refused {SECRET}", exit_code=2)
    for _ in range(6):
        builder.tool("lookup", {"query": SECRET}, "Nothing.")
    return builder.bash(f"curl -u ann:{VALUE} https://shop.example").reply(f"It failed with {SECRET}")


def states():
    rows = Insight.objects.filter(listed=True)
    return {each.id: (each.kind, each.status, each.owner, each.events.count()) for each in rows}


def mute_all():
    for each in Insight.objects.all():
        Insight.objects.filter(id=each.id).update(status=Status.MUTED, owner=f"owner of {each.id}")
        each.events.create(what=Status.MUTED, note=f"rotate {SECRET}")


def otlp_file(path):
    asked = [{"role": "user", "parts": [spans.text(SECRET)]}]
    chat = spans.chat(asked, [spans.text("Done.")], (100, 10))
    path.write_text(json.dumps(spans.request(spans.span(1, 0, 0, 1, chat))))
    return path


def test_no_column_keeps_a_secret_and_insights_keep_their_ids(tmp_path):
    with older_rules():
        put(*(leaky(f"run-{day}", day, branch=SECRET) for day in range(5)), file=f"{SECRET} runs.jsonl")
        expire(datetime.fromtimestamp(START + DAY, UTC))
        import_paths([otlp_file(tmp_path / f"{SECRET} spans.json")])
        mute_all()
    before, totals = states(), report()["totals"]
    assert {"ingest_steppack.data", "ingest_piece.data", "insights_finding.data"} <= leaks()
    assert {"call-loop", "recurring-error", "repeated-ask"} <= {kind for kind, *_ in before.values()}

    pipeline.settle()
    assert leaks() == set()
    assert states() == before
    assert Alias.objects.exists()  # so a subject did hold it
    after = report()["totals"]
    assert (after["runs"], after["cost_usd"]) == (totals["runs"], totals["cost_usd"])
    assert after["waste_usd"] == pytest.approx(totals["waste_usd"], rel=0.01)
    assert Redaction.is_finished()
    assert not StageRecord.objects.filter(error__gt="").exists()

    put(leaky("later", 6))
    assert states().keys() >= before.keys()
    assert not Insight.objects.filter(listed=True, status=Status.OPEN, kind__in=("call-loop", "repeated-ask"))


# What holds nothing from a trace, or only while an upload waits. Name a new table here only if that is so.
NO_TRACE_TEXT = {"Chunk", "DownloadedList", "Invitation", "PasswordTries", "Price", "Token"}


def test_every_text_column_of_every_model_is_redacted(tmp_path, monkeypatch):
    with older_rules():
        import_paths([otlp_file(tmp_path / "spans.json")])
        put(leaky("run"))
    ours = [model for app in ("ingest", "insights") for model in apps.get_app_config(app).get_models()]
    planted = set()
    for model in (each for each in ours if each.__name__ not in NO_TRACE_TEXT):
        values = {}
        for field in model._meta.fields:
            if isinstance(field, models.TextField) and field.name not in ("data", "portions", "terms"):
                values[field.name] = SECRET
            elif (
                isinstance(field, models.CharField) and field.max_length > 64
            ):  # the rest are hashes and enums
                values[field.name] = SECRET
            elif isinstance(field, models.JSONField) and field.name != "steps":
                values[field.name] = {"about": [SECRET]}
            elif (model.__name__, field.name) == ("CallCounts", "rows"):
                continue  # it holds only numbers
            elif isinstance(field, models.BinaryField) and model.__name__ not in (
                "StepPack",
                "Piece",
                "GramFilter",
                "PairFilter",
            ):
                values[field.name] = pack([SECRET])
        if values:
            row = model.objects.first() or any_row(model)
            model.objects.filter(pk=row.pk).update(**values)
            planted |= {f"{model._meta.db_table}.{name}" for name in values}
    assert planted <= leaks()
    pipeline.hide_secrets()
    assert leaks() == set()


def any_row(model):
    def value_for(field):
        if field.is_relation:
            return field.related_model.objects.first() or any_row(field.related_model)
        if isinstance(field, models.DateField):
            return datetime.now(UTC)
        return b"" if isinstance(field, models.BinaryField) else 1

    needed = (
        each for each in model._meta.fields if not (each.null or each.has_default() or each.auto_created)
    )
    return model.objects.create(**{field.name: value_for(field) for field in needed})


def test_an_expired_runs_excerpt_is_hidden_even_where_it_was_cut():
    builder = RunBuilder().repeat(6, f"echo {'x' * 45} && curl -u 'ann:{VALUE * 4}' example.com", "No.")
    with older_rules():
        put(builder)
        expire(datetime.now(UTC))
    before = states()
    assert "insights_insight.title" in leaks() or "insights_finding.detail" in leaks()
    pipeline.settle()
    assert (leaks(), states()) == (set(), before)


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        (f"ran `login {VALUE}`", False),
        (f"asked to use {VALUE.lower()} now", False),
        (f"ran `login {VALUE[:9]}…`", False),
        (f"https://bob:{VALUE[::-1][:12]}…", False),
        ("ran `git checkout 4f9a2c1b7d…`", True),
        ("the password field is documented…", True),
        ("postgres is down", True),
        ("DB_PASSWORD=[redacted-12ab]…", True),
    ],
)
def test_an_excerpt_is_searched_for_the_runs_secrets(text, stays):
    hider = Hider()
    hider.name(f"{SECRET}\nPOSTGRES_PASSWORD=postgres\n")
    assert (hider.text(text) == text) is stays


def test_a_project_named_for_a_folder_with_a_secret_keeps_its_runs_and_settings():
    with older_rules():
        put(looping("one", cwd=f"/srv/{SECRET}"))
        Tuning.objects.create(project=Project.objects.get(), ignore=[{"kind": "", "text": SECRET}])
        mute_all()
    pipeline.settle()
    put(looping("two", cwd=f"/srv/{SECRET}"))
    assert leaks() == set()
    assert Project.objects.get().runs.count() == 2
    assert Insight.objects.get(listed=True).status == Status.MUTED


@pytest.mark.parametrize("claimed", [1, 999])
def test_the_same_run_again_doubles_nothing_whatever_rules_its_sender_claims(claimed):
    origin = store.Origin("pushed", "shop", reading=Reading("claude-code", 1, claimed))
    name = f"run of {SECRET}"  # so its own id and its steps' keys hold the secret

    def sent():
        run = leaky("run").run
        steps = [replace(step, key=f"{step.key} {SECRET}") for step in run.steps]
        return replace(run, source_id=name, title=SECRET, steps=steps)

    with older_rules():
        pipeline.analyse(store.save(sent(), origin))
        pipeline.settle()
    pipeline.settle()
    assert leaks() == set()
    assert store.save(sent(), origin) is store.Result.KNOWN
    assert (leaks(), Run.objects.get().step_count) == (set(), len(sent().steps))


def test_pieces_are_known_when_they_come_again():
    def keep():
        piece = trace.Piece("otlp", SECRET, SECRET, {"text": SECRET}, formerly=("otlp", f"old {SECRET}"))
        pieces.keep([piece], store.Origin("spans", "shop"))

    with older_rules():
        pipeline.settle()
        keep()
    pipeline.hide_secrets()
    assert leaks() == set()
    keep()
    assert (leaks(), Assembly.objects.get().pieces.count()) == (set(), 1)


def test_logs_that_are_read_again_first_leave_the_ids_as_they_were(tmp_path):
    for day in range(3):
        (tmp_path / f"{day}.jsonl").write_text(claude_code_log(leaky(f"run-{day}", day)))
    with older_rules():
        import_paths([tmp_path])
        mute_all()
    before, steps = states(), set(Run.objects.values_list("id", "step_count"))
    import_paths([tmp_path])
    assert (leaks(), states(), set(Run.objects.values_list("id", "step_count"))) == (set(), before, steps)


def test_a_run_with_nothing_to_hide_is_not_written_and_a_new_one_is_not_read():
    with older_rules():
        put(looping("clean"))
    with CaptureQueriesContext(connection) as queries:
        pipeline.hide_secrets()
    written = [each["sql"] for each in queries if each["sql"].startswith(("UPDATE", "DELETE", "INSERT"))]
    assert written
    assert all("insights_stagerecord" in sql or "insights_redaction" in sql for sql in written)

    store.save(leaky("new").run, store.Origin("runs.jsonl", "shop"))
    assert stages.REDACT.due() == []


def test_it_goes_on_after_a_crash_and_a_damaged_run_holds_up_no_other(monkeypatch):
    with older_rules():
        damaged, *_ = put(leaky("a"), leaky("b", 1), leaky("c", 2))
    StepPack.objects.filter(run=damaged).update(data=b"damaged")
    written = []

    def lose_the_database(row):
        written.append(row.id)
        if len(written) == 2:
            raise OperationalError

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(stages, "_rename_project", lose_the_database)
        pipeline.settle()
    assert not Redaction.is_hidden()
    assert len(stages.REDACT.due()) >= 1
    pipeline.settle()
    assert leaks() == set()
    assert stages.REDACT.records().get().run == damaged


def test_until_it_is_done_nothing_is_exported_or_sent_and_all_else_goes_on(client, monkeypatch, settings):
    with older_rules():
        put(leaky("run"))
    monkeypatch.setattr(redacting, "PATIENCE_SECONDS", 0)
    insight = Insight.objects.filter(kind="call-loop", title__contains=VALUE[:8]).first()
    for page in ("/", f"/runs/{Run.objects.get().id}/", f"/insights/{insight.id}/", "/api/v1/insights/"):
        assert client.get(page, HTTP_HOST="localhost").status_code == 200
    paths = [f"/api/v1/insights/{insight.id}/fix/", "/api/v1/report/", "/api/v1/spend/?by=command&format=csv"]
    for response in (client.get(path, HTTP_HOST="localhost") for path in paths):
        assert (response.status_code, response["Retry-After"]) == (503, "5")
    upload = client.post("/api/v1/imports/", {"file": io.BytesIO(b"{}")}, HTTP_HOST="localhost")
    assert upload.status_code == 202
    assert Import.objects.exists()

    sent = []
    settings.NOTIFY_WEBHOOK = "http://127.0.0.1/hook"
    monkeypatch.setattr(channels, "send", lambda _, message, *__: sent.append(channels.as_text(message)))
    queue.enqueue(delivery.DELIVER, channel="webhook", about={"insights": [insight.id]}, failures=0)
    tasks.perform(Job.objects.get(kind=delivery.DELIVER).id)
    assert "[redacted-" in sent[0]
    for response in (client.get(path, HTTP_HOST="localhost") for path in paths):
        assert response.status_code == 200
        assert VALUE[:8] not in response.text + sent[0]


@pytest.mark.django_db(transaction=True)
def test_the_old_bytes_are_gone_from_the_disk(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path
    with older_rules():
        put(leaky("run"))
        LiveTrip.objects.create(run=SECRET, action="stop", reason=SECRET)
    trip_log.add(str(tmp_path / "guard"), trip_log.Entry(START, "codex", "call-loop", f"It ran {SECRET}"))

    def holders():
        database = Path(connection.settings_dict["NAME"])
        files = [*tmp_path.rglob("*.json"), *database.parent.glob(f"{database.name}*-wal")]
        files += [database] if connection.vendor == "sqlite" else []
        return [file.name for file in files if VALUE[:8].lower().encode() in file.read_bytes().lower()]

    assert holders()
    pipeline.settle()
    assert holders() == []
    assert len(trip_log.entries(tmp_path / "guard")) == 1


def test_the_guard_redacts_advice_that_older_rules_left_for_it():
    error = "bash: line 1: python: command not found"
    known = Known(DEFAULTS, {failure_of(error, "", "").fingerprint: ["", f"env {SECRET} python3"]})
    call = Call(tool="Bash", arguments={"command": "python seed.py"}, result=error, outcome="error")
    assert "`env DB_PASSWORD=[redacted-" in known_errors.way_out(known, [call], "/srv/shop")


def test_a_secret_that_a_script_puts_together_is_in_no_finding_or_fix():
    script = f'const p = "{VALUE}"; await tools.exec_command({{cmd: "DB_PASS" + "WORD=" + p + " make it"}});'
    builder = RunBuilder(agent="codex")
    for _ in range(6):
        builder.tool("exec", {"input": script}, "Error: refused", trace.Outcome.ERROR)
    put(builder)
    insight = Insight.objects.get(listed=True)
    assert "DB_PASSWORD=[redacted-" in insight.title + insight.body + insight.findings.get().data
    # In the step's own text, nothing says that it is one. The index has that text's words.
    assert leaks() == {"ingest_steppack.data", "ingest_searchentry.terms", "ingest_searchentry.long_words"}
    assert VALUE not in repr(fix_for(insight))
