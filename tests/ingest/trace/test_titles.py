import random

import pytest

from ingest.trace.titles import LONGEST, OPENING_CHARACTERS, short_title

DEEP = "https://example.com/" + "section/" * 30


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Fix [the cart](https://example.com/a_(b)) today", "Fix the cart today"),
        (f"Read [the guide]({DEEP}) first", "Read the guide"),
        ("See [https://github.com/a/b/pull/7](https://github.com/a/b/pull/7#top)", "See a/b#7"),
        ("[![build](https://example.com/b.svg)](https://example.com) is red", "(build) is red"),
        ("![](shot.png) [Image #1] Why so dark?", "(image) Why so dark?"),
        ("Is <https://example.com/up?since=today> down?", "Is example.com/up down?"),
        ("Open https://example.com/teams/shop/boards/autumn/cards/12.", "Open example.com/…/cards/12."),
        ("Mend /home/dev/projects/shop/src/cart/total.py:12", "Mend …/cart/total.py:12"),
        (r"Mend C:\Users\dev\projects\shop\src\cart\total.py", r"Mend …\cart\total.py"),
        ("# Plan the autumn sale\n\n## Goal\nSell more", "Plan the autumn sale"),
        ("## Checkout review\n\nYou are to read the diff", "Checkout review"),
        ("> **Urgent:** _really_ ~~do~~ run `ls *.py *.md`", "Urgent: really do run ls *.py *.md"),
        ("Why does this not compile?\n```go\nfunc main() {\n```", "Why does this not compile?"),
        ("```sh\nmake\n```\nWhy does it hang?", "Why does it hang?"),
        ("```sh\nmake deploy\n```", "make deploy"),
        ("<task id='1'>\n<goal>Count the stock</goal>\n</task>", "Count the stock"),
        ("<ide_opened_file>cart.py is open</ide_opened_file>\nAdd a test", "Add a test"),
        ("<task>Add a test</task>\n<environment_details>" + "files " * 50, "Add a test"),
        ("<task> " + "Count it. " * 30, "Count it. " * 7 + "Count it."),
        ("Fix the bug in the **Checkout** API", "Fix the bug in the Checkout API"),
        ("Do these in order:\n1. Build\n2. Ship", "Do these in order"),
        ("The nightly job died\n2026-03-01 02:00:01 ERROR no disk", "The nightly job died"),
        ("Explain this crash\nTraceback (most recent call last):\n  File", "Explain this crash"),
        ("word " * 60, "word " * 15 + "word…"),
        ("字" * 150, "字" * 79 + "…"),
    ],
)
def test_a_title_is_the_words_of_a_prompt(prompt, title):
    assert short_title(" ".join(prompt[:OPENING_CHARACTERS].split())) == title


@pytest.mark.parametrize(
    "plain",
    [
        "Why is Vec<String> slower, if a < b > c?",
        "<button>Pay</button> does nothing",
        "Move __init__.py and __all__ from src/a_b_c to lib/**/*.py",
        "Call handlers[name](event) for 2 * 3 * 4 in C# and issue #12",
        "<ContextMenu> ignores <file_name>",
        "/review 158",
        "```",
        "",
    ],
)
def test_what_only_looks_like_markup_stays(plain):
    assert short_title(plain) == plain


def test_any_text_gives_one_short_line():
    chance = random.Random(1)
    parts = [*"[]()<>*_`#!/\\\n ", "```", "https://a.b/", "word ", "<a>", "</a>", "](", "<context>"]
    for _ in range(500):
        title = short_title("x" + "".join(chance.choices(parts, k=chance.randrange(120))))
        assert 0 < len(title) <= LONGEST
        assert "\n" not in title
