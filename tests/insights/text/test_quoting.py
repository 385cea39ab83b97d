import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from insights.text.quoting import fenced, impersonal, markdown
from tests.insights.fixes.samples import HOSTILE


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("cd /home/dev/shop && make", "make"),
        ("cat /home/dev/shop/a /home/dev/shop2/b", "cat ./a ~/shop2/b"),
        (r"type C:\Users\Ada Byron\notes.txt", r"type ~\notes.txt"),
        ("/tmp/claude/-Users-ada-shop/out", "/tmp/claude/…/out"),
        ("app/home/page.tsx https://a.example/home/x", "app/home/page.tsx https://a.example/home/x"),
    ],
)
def test_paths_are_made_relative_to_the_project_or_the_home_folder(text, wanted):
    assert impersonal(text, ["/home/dev/shop"]) == wanted


@given(HOSTILE)
def test_no_text_becomes_markup(text):
    parser = MarkdownIt("commonmark")
    _, inline, _ = parser.parse(f"Said {markdown(text)}")
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    assert [token.type for token in parser.parse(fenced(text))] == ["fence"]
