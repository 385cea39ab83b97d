"""Text from traces, made safe to show."""

import html
import re

# Escapes that drive a terminal, and marks that turn the text around them backwards.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODE = re.compile("(`[^`]+`)")
# Markup, and what a renderer would turn into a link or a mention.
_MARKUP = re.compile(r"[\\`*_\[\]|~#!$@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def on_one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown_text(text: str) -> str:
    """One line in which nothing is markup."""
    return _escaped(on_one_line(text))


def markdown_prose(text: str) -> str:
    """An insight's words as one line, in which nothing is markup but the backticks around code."""
    pieces = _CODE.split(on_one_line(text).replace("``", "` `"))
    pieces[::2] = map(_escaped, pieces[::2])
    return "".join(pieces)


def _escaped(text: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", text), quote=False)
