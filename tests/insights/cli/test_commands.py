import stat

import pytest

from tests.builder import RunBuilder
from tests.logs import claude_code_log


@pytest.fixture
def logs(tmp_path):
    builder = RunBuilder("a").prompt("Ship it")
    for _ in range(4):
        builder.bash(
            "make [bold]deploy\x1b]0;title\x07", "make: *** No rule for [bold]deploy.  Stop.", exit_code=2
        )
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.jsonl").write_text(claude_code_log(builder))
    (tmp_path / "logs/notes.txt").write_text("hello")
    return tmp_path / "logs"


def test_scan_reports_what_import_and_report_do_and_stores_nothing(new_wheelspin, logs):
    scanned = new_wheelspin.json("scan", "logs", cwd=logs.parent)
    assert not new_wheelspin.data.exists()
    assert scanned["skipped"] == [{"path": "logs/notes.txt", "reason": "not a known trace format"}]
    assert scanned["insights"][0]["evidence"][0]["file"] == "logs/a.jsonl"
    assert "Read 1 file" in new_wheelspin("import", "logs", cwd=logs.parent).stdout
    assert new_wheelspin.json("report") == scanned
    for since in ("2026-03-03", "2026-03-03T09:00:00.250+00:00"):
        assert new_wheelspin.json("report", "--since", since)["totals"]["runs"] == 0
    assert new_wheelspin.json("report", "--until", "2026-03-02", "--project", "Shop") == scanned
    assert stat.S_IMODE(new_wheelspin.data.stat().st_mode) == 0o700


def test_fail_on_exits_with_1_and_trace_text_stays_text_in_the_terminal(wheelspin, logs):
    shown = wheelspin("scan", logs, "--fail-on", "low", status=1).stdout
    assert "[bold]deploy" in shown
    assert "\x1b" not in shown
    wheelspin("scan", logs, "--fail-on", "critical", status=0)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["scan", "notes.txt"], "not a known trace format"),
        (["import", "missing"], "does not exist"),
        (["report", "--since", "soon"], "--since"),
        (["report", "--project", "nowhere"], "no project"),
        (["worker"], "WHEELSPIN_REDIS_URL"),
        (["dance"], "No such command"),
    ],
)
def test_wrong_use_exits_with_2_and_one_line(wheelspin, logs, arguments, says):
    [line] = wheelspin(*arguments, status=2, cwd=logs).stderr.splitlines()
    assert says in line
