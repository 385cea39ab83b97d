"""`wheelspin mcp` as a process."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

from tests.command import PROGRAM, SQLITE_FILE
from tests.insights.mcp.agent import CALLS, NO_PYTHON, started, tripping
from tests.logs import claude_code_log
from tests.services import free_port


def contents(wheelspin):
    if wheelspin.database:
        import psycopg

        with psycopg.connect(wheelspin.database) as store:
            tables = store.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
            return {name: store.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
    with closing(sqlite3.connect(wheelspin.data / SQLITE_FILE)) as store:
        return store.serialize()


def test_every_tool_answers_from_a_store_that_fills_later_and_changes_nothing(wheelspin, tmp_path):
    for run in tripping():
        (tmp_path / "logs").mkdir(exist_ok=True)
        (tmp_path / "logs" / f"{run.run.source_id}.jsonl").write_text(claude_code_log(run))
    elsewhere = wheelspin.env | {"WHEELSPIN_HOME": str(tmp_path / "elsewhere")}
    with started(elsewhere, "--home", wheelspin.data) as agent:
        assert [tool.name for tool in agent.tools().tools] == list(CALLS)
        for tool, arguments in CALLS.items():
            assert agent.refused(tool, **arguments).startswith("There are no runs yet"), tool

        wheelspin("import", tmp_path / "logs")
        wheelspin("user", "add", "ada")
        before = contents(wheelspin)
        known = agent("known_fix", error=NO_PYTHON, project="shop")
        assert "Worked: «uv run python" in known
        run, insight = re.search(r"get_run id=(\d+)", known)[1], re.search(r"get_fix id=(\w+)", known)[1]
        assert run in agent("search_runs", query="python")
        assert NO_PYTHON in agent("get_run", id=run)
        assert insight in agent("list_insights")
        assert "CLAUDE.md" in agent("get_fix", id=insight)
        assert "«shop»: $" in agent("spend", by="project")
        assert "No change" in agent("plan")
        assert contents(wheelspin) == before


def test_standard_output_holds_only_the_protocol_while_the_server_is_down(new_wheelspin):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    command = [*PROGRAM, "mcp", "--server", f"http://127.0.0.1:{free_port()}"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=new_wheelspin.env, encoding="utf-8", **pipes) as process:

        def ask(method, params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())["result"]

        assert ask("initialize", hello)["serverInfo"]["name"] == "wheelspin"
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin)
        for tool, arguments in CALLS.items():
            result = ask("tools/call", {"name": tool, "arguments": arguments})
            assert result["isError"]
            assert "could not be reached" in result["content"][0]["text"]
        assert process.communicate() == ("", "")
    assert process.returncode == 0
    assert not new_wheelspin.data.exists()


def test_an_address_that_is_none_is_wrong_use(wheelspin):
    done = wheelspin("mcp", "--server", "team.example", status=2)
    assert (done.stdout, "https://" in done.stderr) == ("", True)
