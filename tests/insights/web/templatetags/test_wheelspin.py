import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.web.templatetags.wheelspin import duration, percent, prose, visible


def test_backticks_mark_code_and_nothing_else_is_markup():
    assert prose("`a<b` **c** <i> `d") == "<code>a&lt;b</code> **c** &lt;i&gt; `d"


@given(st.text("`<>&\"' a\n\x1b\u202e"))
def test_no_text_becomes_markup(text):
    assert not re.search('[<>"\x1b\u202e]', re.sub("<code>([^<]*)</code>", r"\1", prose(text)))


def test_colours_go_and_hidden_characters_show():
    assert visible("\x1b[31mred\x1b[0m \u202eשלום\x07") == "red \ufffdשלום\ufffd"
    assert visible("x" * 10**6, 3) == "xxx…"


@pytest.mark.parametrize(("share", "said"), [(0, "0%"), (0.001, "<1%"), (0.999, ">99%"), (1, "100%")])
def test_a_share_is_never_rounded_to_none_or_all(share, said):
    assert percent(share) == said


@pytest.mark.parametrize(("seconds", "said"), [(None, "not recorded"), (0.25, "250 ms"), (90, "1.5 min")])
def test_a_duration_has_a_unit_that_suits_it(seconds, said):
    assert duration(seconds) == said
