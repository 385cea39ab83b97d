"""A stranger's text, made harmless and short enough for a page."""

import re
from typing import NamedTuple

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from insights.web.templatetags.wheelspin import visible

_TITLES = re.compile(r"\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)")  # a terminal's window titles and links
_LINKED = ("http://", "https://")
_NESTING = 16  # the parser's time grows with it, and it drops what lies deeper
_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "maxNesting": _NESTING})


class Clipped(NamedTuple):
    """Both ends of a long text, since a command's verdict is usually in its last lines."""

    head: str
    omitted: int = 0
    tail: str = ""


def readable(text: str) -> str:
    return visible(_TITLES.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def clip(text: str, most: int) -> Clipped:
    if len(text) <= most:
        return Clipped(readable(text))
    tail = most // 4
    return Clipped(readable(text[: most - tail]), len(text) - most, readable(text[-tail:]))


def markdown(text: str) -> SafeString | None:
    """Render Markdown. Raw HTML stays text, images are only named, and only web addresses become links.

    Gives None for what is better shown as it is: too deep, or a table that would be padded to a huge size.
    """
    lines = text.split("\n")
    if max(line.count("|") for line in lines) * len(lines) > len(text):
        return None
    blocks = _MARKDOWN.parse(text)
    if any(block.level >= _NESTING - 1 for block in blocks):
        return None
    for block in blocks:
        block.attrs.pop("style", None)  # a column's alignment, which the security policy refuses
        if block.type.startswith("heading"):
            block.tag, block.attrs = "p", {"class": "heading"} if block.nesting > 0 else {}
        _disarm(block.children or [])
    return SafeString(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))


def _disarm(tokens: list[Token]) -> None:
    tag = "a"
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        token.content = visible(token.content)  # an entity can spell what `readable` took out
        if token.type == "image":
            token.type, token.content = "text", f"[image: {token.content or token.attrs['src']}]"
        elif token.type == "link_open":
            address = str(token.attrs["href"])
            named = following is not None and following.type != "link_close"
            token.tag = tag = "a" if named and address.lower().startswith(_LINKED) else "span"
            token.attrs = {"title": address}
            if tag == "a":
                token.attrs |= {"href": address, "rel": "noopener noreferrer nofollow"}
        elif token.type == "link_close":
            token.tag = tag
