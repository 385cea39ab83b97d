import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.web.transcript.outline import Row, folds_of

KINDS = {"P": "prompt", ".": "reply"}


def rows(letters):
    """P is a prompt, a full stop a reply, and any other letter a command."""
    return [
        Row(number, KINDS.get(letter, "tool"), None, None, False, "Bash", "run", letter, "ok", 1, 1)
        for number, letter in enumerate(letters)
    ]


@pytest.mark.parametrize(
    ("letters", "folds"),
    [
        ("Pbaaaaab", [(2, 7, 5)]),
        ("a.a.a.a.a.", [(0, 9, 5)]),
        ("abababababa", [(0, 10, 5)]),
        ("aaaaabbbbbb", [(0, 5, 5), (5, 11, 6)]),
        ("aaaa", []),
        ("aaaPaaa", []),
        ("abcdefgh", []),
    ],
)
def test_only_calls_that_come_round_five_times_are_folded(letters, folds):
    assert [(fold.start, fold.stop, fold.rounds) for fold in folds_of(rows(letters))] == folds


def test_reads_of_different_parts_of_a_file_are_no_loop():
    assert folds_of([row._replace(action="read", result_tokens=row.number) for row in rows("aaaaaa")]) == []


@given(st.lists(st.sampled_from(["aaa", "a", "b", "ababab", ".", "P"])).map("".join))
def test_folds_never_overlap_or_hide_a_prompt(letters):
    done = 0
    for fold in folds_of(rows(letters)):
        assert fold.start >= done
        cycle = "".join(call.target for call in fold.cycle)
        assert letters[fold.start : fold.stop].replace(".", "") == cycle * fold.rounds
        done = fold.stop
