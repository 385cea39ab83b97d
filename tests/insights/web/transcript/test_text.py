import pytest

from insights.web.transcript.text import clip, markdown, readable


def test_markdown_is_rendered_with_no_heading_or_style_of_its_own():
    html = markdown("# Plan\n\n**Do** [this](https://example.com/a)\n\n| a |\n|--:|\n| 1 |")
    assert '<p class="heading">Plan</p>' in html
    assert "<strong>Do</strong>" in html
    assert 'href="https://example.com/a" rel="noopener noreferrer nofollow"' in html
    assert "<td>1</td>" in html


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "![a](https://example.com/a.png)",
        "![![b](https://example.com/b.png)](https://example.com/a.png)",
        "[a](javascript:alert(1))",
        "[a](JaVa&#83;cript:alert(1))",
        "[a](data:image/png;base64,AAAA)",
        "[a](/runs/1/delete/)",
        "[a](//example.com)",
        "&#x202e;txet",
    ],
)
def test_markdown_loads_nothing_and_links_only_to_the_web(text):
    html = markdown(text)
    assert not any(harm in html for harm in ("<script", "<img", "href=", "\u202e"))
    assert html.startswith("<p>")


@pytest.mark.parametrize(
    "text", [">" * 30 + " deep", "- " * 30 + "deep", "|a" * 99 + "\n" + "|-" * 99 + "\na" * 99]
)
def test_markdown_that_would_lose_text_or_balloon_is_not_rendered(text):
    assert markdown(text) is None


def test_terminal_escapes_are_dropped_and_hidden_characters_marked():
    assert readable("\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07a\u202eb\x1b") == "red\na\ufffdb\ufffd"


def test_a_long_text_keeps_both_ends_and_counts_the_rest():
    assert clip("start" + "x" * 100 + "!!", 8) == ("startx", 99, "!!")
