import time

import pytest
from django.core import serializers

from ingest.models import Cursor, Import, ImportedFile, Run
from ingest.sources.langfuse import PullFailed
from insights.pipeline.pulling import pull_langfuse
from tests.command import wait_for
from tests.ingest.sources.langfuse_server import PUBLIC_KEY, SECRET_KEY, langfuse_server
from tests.spans import order_observations


def pull(server, **options):
    return pull_langfuse(server.host, PUBLIC_KEY, SECRET_KEY, "support", **options)[0]


@pytest.fixture
def command(wheelspin):
    wheelspin.env = {name: value for name, value in wheelspin.env.items() if not name.startswith("LANGFUSE_")}
    wheelspin.env |= {"LANGFUSE_PUBLIC_KEY": PUBLIC_KEY, "LANGFUSE_SECRET_KEY": SECRET_KEY}
    return wheelspin


@pytest.mark.parametrize("old", [False, True])
def test_a_pull_goes_on_from_the_last_as_one_import(db, old):
    with langfuse_server(order_observations(), old) as server:
        assert pull(server) == 1
        server.observations += order_observations("recent", time.time() - 60)
        server.observations += order_observations("before the cursor")
        assert [pull(server), pull(server), pull(server, since=0)] == [1, 0, 1]
    assert [run.tokens for run in Run.objects.all()] == [235] * 3
    assert (Import.objects.get().status, ImportedFile.objects.get().runs) == ("done", 3)
    kept = [*Cursor.objects.all(), *Import.objects.all(), *ImportedFile.objects.all()]
    assert SECRET_KEY not in serializers.serialize("json", kept)


def test_each_host_has_a_cursor_of_its_own(db):
    with langfuse_server(order_observations("a")) as one, langfuse_server(order_observations("b")) as other:
        assert [pull(one), pull(other)] == [1, 1]


def test_a_failed_pull_is_recorded_and_the_next_misses_nothing(db):
    with langfuse_server([row for n in range(13) for row in order_observations(f"t{n}")]) as server:
        server.script = [None, (401, {}, {})]
        with pytest.raises(PullFailed, match="refused the keys"):
            pull(server)
        assert (Import.objects.get().status, Run.objects.count()) == ("failed", 13)
        pull(server)
    assert (Import.objects.get().error, {run.tokens for run in Run.objects.all()}) == ("", {235})


def test_traces_with_no_service_share_the_given_project_whatever_their_names(db):
    rows = [
        row | {"metadata": {}, "traceName": name}
        for name in ("chat", "run")
        for row in order_observations(name)
    ]
    with langfuse_server(rows) as server:
        pull(server)
    assert [run.project.name for run in Run.objects.all()] == ["support"] * 2


def test_the_command_assumes_no_host(command):
    assert "LANGFUSE_BASE_URL" in command("pull", "langfuse", status=2).stderr


def test_the_command_keeps_pulling_through_an_outage(command):
    with langfuse_server(order_observations()) as server:
        command.env["LANGFUSE_HOST"] = server.host
        server.script = [None, (401, {}, {})]
        with command.started("pull", "langfuse", "--watch", "--every", 1) as process:
            wait_for(lambda: "Pulled 0" in process.log.read_text())
    assert [line.split()[:2] for line in process.log.read_text().splitlines()[:2]] == [
        ["Pulled", "1"],
        ["Will", "try"],
    ]
