"""The real command under caps, which only end a hang: work that is quadratic here would take far longer."""

import gzip

import pytest
import zstandard

from ingest.trace import Outcome
from ingest.trace.limits import GB, LINE_BYTES, MB
from tests.builder import RunBuilder
from tests.ingest.formats import agent_logs
from tests.ingest.sources.test_unpack import zipped
from tests.logs import claude_code_log, json_lines

resource = pytest.importorskip("resource", reason="caps need a POSIX system")

CPU_SECONDS = 90
MEMORY_BYTES = 2 * GB
LENGTH = 200_000
UNITS = [" ", "\n", "1", "a ", '"', "[", "(", "a=", "/", "\\", "_", "a.", "password=", "curl -"]
GOOD = claude_code_log(RunBuilder("good").prompt("List the files").bash("ls", "a.py"))


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


def imported(wheelspin, folder):
    """The report, and the reason for each skipped file by its name."""
    wheelspin("import", folder, preexec_fn=cap)
    report = wheelspin.json("report", preexec_fn=cap)
    return report, {file["path"].rpartition("/")[2]: file["reason"] for file in report["skipped"]}


def test_bombs_are_refused_and_the_rest_is_read(wheelspin, folder):
    zeros = bytes(16 * MB)
    (folder / "good.jsonl").write_text(GOOD)
    (folder / "a.gz").write_bytes(gzip.compress(zeros) * 256)
    (folder / "a.zst").write_bytes(zstandard.compress(zeros) * 4096)
    (folder / "a.zip").write_bytes(zipped({"inner.zst": zstandard.compress(zeros) * 4096}))
    report, reasons = imported(wheelspin, folder)
    assert report["totals"]["runs"] == 1
    assert {name: "times its size" in reason for name, reason in reasons.items()} == dict.fromkeys(
        ["a.gz", "a.zst", "a.zip"], True
    )


def test_deep_nesting_costs_no_more_than_its_line(wheelspin, folder):
    (folder / "array.json").write_text("[" * MB + "]" * MB)
    (folder / "objects.json").write_text('{\n"a":' * MB)
    (folder / "broken.json").write_text("{\n}" + "\n{!" * MB)
    for depth in (99, 500, 900, 970, 100_000):
        log = claude_code_log(RunBuilder(f"run{depth}").prompt("Go").tool("Look", {"at": "@"}).bash("ls"))
        (folder / f"{depth}.jsonl").write_text(log.replace('"@"', '{"a":' * depth + "1" + "}" * depth))
    report, reasons = imported(wheelspin, folder)
    assert report["totals"]["runs"] == 5
    assert report["totals"]["tool_calls"] >= 8  # how deep the parser goes depends on Python's version
    assert reasons == {
        "array.json": "broken JSON: nested too deeply",
        "objects.json": "broken JSON: nested too deeply",
        "broken.json": "over 1,000 of its records are broken JSON",
    }


def test_a_giant_line_is_passed_over(wheelspin, folder):
    with (folder / "log.jsonl").open("wb") as file:
        file.seek(LINE_BYTES + MB)
        file.write(f"\n{GOOD}".encode())
    report, _ = imported(wheelspin, folder)
    assert report["totals"]["tool_calls"] == 1
    assert [file["notes"] for file in report["incomplete"]] == [{"lines over the length limit": 1}]


def everywhere(text, name):
    builder = RunBuilder(name, title=text).prompt(f"Fix {text}").reply(f"Is it {text}?")
    builder.bash(f"make {text}", f"Error: {text}", exit_code=1).read(f"/a/{text}", text)
    builder.tool(text, {text: text}, text, Outcome.ERROR)
    for _ in range(4):
        builder.bash("make deploy", text, exit_code=2)
    builder.run.calls[0].model = text
    return claude_code_log(builder)


def test_text_that_could_make_a_pattern_crawl_is_analysed(wheelspin, folder):
    for number, unit in enumerate(UNITS):
        text = unit * (LENGTH // len(unit)) + "x"
        (folder / f"{number}.jsonl").write_text(everywhere(text, f"run{number}"))
    headers = "Command: ls" + "\nChunk ID: 1" * LENGTH + "\nx"
    codex = agent_logs.codex(*agent_logs.codex_tool("c1", "exec_command", {"cmd": "ls"}, headers))
    (folder / "codex.jsonl").write_text(json_lines(codex))
    report, reasons = imported(wheelspin, folder)
    assert (report["totals"]["runs"], reasons) == (len(UNITS) + 1, {})
    assert "error-loop" in {insight["kind"] for insight in report["insights"]}
