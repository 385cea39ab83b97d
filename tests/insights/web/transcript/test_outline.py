import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.queries.transcript import StepRow
from insights.web.transcript.outline import repeats_in

KINDS = {"P": "prompt", ".": "reply"}


def rows(letters):
    """P is a prompt, a full stop a reply, and any other letter a command."""
    return [
        StepRow(number, KINDS.get(letter, "tool"), None, None, False, "Bash", "run", letter, "ok", 1, 1)
        for number, letter in enumerate(letters)
    ]


@pytest.mark.parametrize(
    ("letters", "repeats"),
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
def test_only_calls_that_come_round_five_times_are_collapsed(letters, repeats):
    assert [(repeat.start, repeat.stop, repeat.rounds) for repeat in repeats_in(rows(letters))] == repeats


def test_reads_of_different_parts_of_a_file_are_no_loop():
    assert repeats_in([row._replace(action="read", result_tokens=row.number) for row in rows("aaaaaa")]) == []


@given(st.lists(st.sampled_from(["aaa", "a", "b", "ababab", ".", "P"])).map("".join))
def test_repeats_never_overlap_or_hide_a_prompt(letters):
    done = 0
    for repeat in repeats_in(rows(letters)):
        assert repeat.start >= done
        cycle = "".join(call.target for call in repeat.cycle)
        assert letters[repeat.start : repeat.stop].replace(".", "") == cycle * repeat.rounds
        done = repeat.stop
