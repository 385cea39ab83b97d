"""`plan` and `fix` on a member's laptop, against the team's server."""

import pytest
from click.testing import CliRunner

from insights.accounts import tokens
from insights.cli.group import wheelspin
from insights.models import Insight
from tests.people import browser_of, person
from tests.plan_samples import costly_loop, long
from tests.stored import put


@pytest.fixture
def member(transactional_db):
    put(long(), costly_loop(), costly_loop(1))
    return person("bob")


@pytest.fixture
def run(member, live_server, tmp_path):
    def invoke(*words, scope="send-read", folder=tmp_path):
        token = tokens.create(member, scope, "laptop")
        line = [*words, "--dir", str(folder), "--server", live_server.url]
        return CliRunner().invoke(wheelspin, line, env={"WHEELSPIN_TOKEN": token}, catch_exceptions=False)

    return invoke


def files_in(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", ["plan", "fix"])
def test_a_member_installs_what_the_server_would_and_takes_it_back(run, tmp_path, command):
    laptop, server = tmp_path / "laptop", tmp_path / "server"
    laptop.mkdir(), server.mkdir()
    write = [command, "--write", "--project", "shop"]
    assert CliRunner().invoke(wheelspin, [*write, "--dir", str(server)]).exit_code == 0

    assert run(*write, "--mark-fixed", scope="triage", folder=laptop).exit_code == 0
    assert files_in(laptop) == files_in(server) != {}
    assert Insight.objects.get(kind="long-context").status == "fixed"

    assert run("fix", "--undo", scope="triage", folder=laptop).exit_code == 0
    assert not files_in(laptop) and not Insight.objects.filter(status="fixed").exists()


def test_each_refusal_says_what_to_do_and_a_status_needs_its_scope(run, tmp_path):
    for result, advice in (
        (run("plan", "--write"), "give --project"),
        (run("plan", "--write", "--project", "shop", scope="send"), "a token that may read"),
        (run("plan", "--write", "--project", "blog"), "shop"),
        (run("fix", "0123456789ab", "--write"), "there is no insight"),
    ):
        assert result.exit_code == 2 and advice in result.stderr
    assert not files_in(tmp_path)

    unmarked = run("plan", "--write", "--project", "shop", "--mark-fixed")
    assert unmarked.exit_code == 2 and "scope `triage`" in unmarked.stderr
    assert files_in(tmp_path) and not Insight.objects.filter(status="fixed").exists()


def test_a_teams_pages_give_commands_that_reach_the_server(member):
    client, insight = browser_of(member), Insight.objects.get(kind="long-context")
    assert "plan --write --project=shop --server http://testserver" in client.get("/?period=all").text
    assert f"fix {insight.id} --server http://testserver" in client.get(insight.get_absolute_url()).text
