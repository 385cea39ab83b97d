import pytest

from insights.cli.bars import ROWS_SHOWN, show_spend
from insights.text.prices_used import PricesUsed


@pytest.fixture
def shown(capsys, monkeypatch):
    def show(rows, by="command", columns=80, encoding="utf-8"):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setenv("PYTHONIOENCODING", encoding)
        rows = [dict(zip(("key", "usd", "tokens", "estimated_tokens"), row, strict=False)) for row in rows]
        total = sum(row["usd"] or 0 for row in rows) or None
        show_spend(
            {"by": by, "total_usd": total, "rows": rows}, {"unpriced_calls": 0}, PricesUsed(), "All time"
        )
        return capsys.readouterr().out

    return show


def rows_in(text):
    return [" ".join(line.split()) for line in text.split("\n\n")[1].splitlines()]


def test_the_row_with_no_key_comes_last_and_does_not_set_the_scale(shown):
    assert rows_in(shown([(None, 94.0, 9), ("rg", 4.0, 9), ("ls", 2.0, 9)])) == [
        f"$4.00 4.0% {'█' * 24} rg",
        f"$2.00 2.0% {'█' * 12} ls",
        "$94.00 94.0% (not from a command)",
    ]


def test_small_rows_fold_into_one_line(shown):
    lines = rows_in(shown([(f"tool{number}", 1.0, 9) for number in range(ROWS_SHOWN + 5)]))
    assert lines[ROWS_SHOWN:] == ["$5.00 20.0% (5 others)"]


def test_a_narrow_terminal_with_no_unicode_gets_short_plain_bars(shown):
    text = shown([("prefix", 4.0, 9), ("own", 2.0, 9)], "source", columns=40, encoding="ascii")
    assert text.isascii()
    assert rows_in(text) == ["$4.00 66.7% #### prefix", "$2.00 33.3% ## own"]
    assert "own: What the model wrote before" in text


def test_no_price_shows_tokens_and_an_estimate_is_marked(shown):
    text = shown([("rg", 1.0, 100, 50), ("ls", None, 2000)], columns=20)
    assert rows_in(text) == ["~$1.00 100.0% rg", "2.0k tokens ls"]
    assert "~ marks" in text
    assert "this is in tokens" in shown([("ls", None, 2000)])


def test_a_key_drives_no_terminal_and_forges_no_line(shown):
    [line] = rows_in(shown([("[red]a\x1b]0;x\x07\n$9.00 \u202eb", 1.0, 9)]))
    assert line.isprintable() and "[red]a" in line
