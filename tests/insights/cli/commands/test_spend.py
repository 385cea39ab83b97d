import csv
import io

from insights.cli.commands.spend import KEYS
from insights.queries.spend import Key
from insights.reports import spend_words
from tests.logs import claude_code_log
from tests.spend_samples import working


def test_the_command_and_the_words_know_every_key():
    assert list(KEYS) == list(spend_words.KEYS) == list(Key)


def test_spend_gives_bars_json_and_csv_and_scan_ends_with_the_largest_places(wheelspin, tmp_path):
    log = tmp_path / "a.jsonl"
    log.write_text(claude_code_log(working()))
    assert "results of `rg`" in wheelspin("scan", log).stdout.partition("Where the money went:")[2]
    wheelspin("import", log)
    split = wheelspin.json("spend", "--by", "command", "--project", "shop")
    assert [row["key"] for row in split["rows"] if row["key"]] == ["rg", "cat", "cargo test"]
    table = csv.DictReader(io.StringIO(wheelspin("spend", "--by", "command", "--format", "csv").stdout))
    assert [row["key"] or None for row in table] == [row["key"] for row in split["rows"]]
    assert f"Spend by source: ${split['total_usd']:.2f}" in wheelspin("spend").stdout
    assert wheelspin.json("spend", "--since", "2026-04-01") == {"by": "source", "total_usd": None, "rows": []}


def test_a_wrong_key_gets_one_line_with_the_keys(wheelspin):
    [line] = wheelspin("spend", "--by", "colour", status=2).stderr.splitlines()
    assert all(key in line for key in KEYS)
