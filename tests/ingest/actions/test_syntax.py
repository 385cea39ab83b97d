import pytest

from ingest.actions import syntax
from ingest.actions.syntax import parse


@pytest.mark.parametrize(
    ("text", "words", "writes"),
    [
        ("a b  c\td", ["a", "b", "c", "d"], []),
        ("a 'b c' \"d \\\" e\" f\\ g ''", ["a", "b c", 'd " e', "f g", ""], []),
        ("A=1 B='x y'  C=2 a D=3", ["a", "D=3"], []),
        ("a b 1>out c 2>&1 22>more", ["a", "b", "c", "22"], ["out", "more"]),
        ("a b#c # d", ["a", "b#c"], []),
        ("a b \\\nc", ["a", "b", "c"], []),
    ],
)
def test_a_command_is_divided_into_its_words(text, words, writes):
    assert [(each.words, each.writes) for each in parse(text)] == [(words, writes)]


def test_a_command_is_parsed_once_unless_it_is_too_long_to_keep():
    short, long = "echo once", "echo " + "x" * syntax.CACHED_LENGTH
    assert parse(short) is parse(short)
    assert parse(long) is not parse(long)
