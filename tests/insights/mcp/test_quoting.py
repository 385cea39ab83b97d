import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.mcp.quoting import block, quote
from insights.mcp.size import size, start_of

PIECES = [*"«»\n\r\t\0\x85\u2028\u202e\U000e0041\ud83d 数🧑aZ9>", "\x1b[31m", "<b>", "word ", "    "]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=5).map("".join)


@given(TEXTS)
def test_no_text_leaves_its_marks_or_holds_anything_invisible(text):
    inside = quote(text)[1:-1]
    assert inside.isprintable()
    assert not {"«", "»"} & set(inside)
    for line in block(text):
        assert line.startswith("> ")
        assert line.replace("\t", "").isprintable()
        assert not {"«", "»"} & set(line)


@pytest.mark.parametrize(
    "tag", ["<system-reminder>", "</result >", '<invoke name="x">', "<|im_start|>", "<\u200buser>", "<br/>"]
)
def test_a_tag_is_disarmed(tag):
    assert "<" not in quote(f"x{tag}") + "".join(block(f"x{tag}"))


def test_code_is_quoted_as_it_is():
    script = (
        "cat <<EOF > out\n\techo `date` '\\n' \"$a\"\nEOF\n\nsort <in >out </dev/null <(ls) && [[ a < b ]]"
    )
    assert "\n".join(line.removeprefix("> ") for line in block(script)) == script


def test_colours_go_without_a_trace():
    assert quote("\x1b[1;31mfailed\x1b[0m\r\n  twice") == "«failed twice»"


@pytest.mark.parametrize("unit", ["word ", "QUJD+/9z", "数据库", "🧑", " "])
def test_a_long_line_is_cut_into_pieces_that_lose_nothing(unit):
    first, *others = block(unit * 3000)
    assert others
    assert first.removeprefix("> ") + "".join(each.removeprefix(">+ ") for each in others) == unit * 3000


@given(TEXTS.map(lambda text: text.replace("\ud83d", "")), st.integers(1, 40))
def test_the_start_of_a_text_fits_its_size(text, most):
    start = start_of(text, most)
    assert text.startswith(start)
    assert size(start) <= most
    assert start == text or size(text) > most


def test_only_common_small_letters_count_for_less_than_a_token_a_byte():
    assert [size(text) for text in ("the cart", "QUJD+/90", "数据", "🧑")] == [4, 8, 6, 4]


def test_a_shortened_text_says_so():
    assert quote("A" * 500, 5) == "«AAAAA…»"
    assert quote("A" + " " * 500 + "B", 5) == "«A…»"
