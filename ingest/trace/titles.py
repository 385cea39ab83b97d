"""A short, readable title from the agent's own title, or from the start of a run's first prompt.

It is made when it is shown, so that runs which are already stored have one too. By then a prompt is on one
line, and may be cut inside a link or a tag.
"""

import re

from ingest.lazy import lazy

OPENING_CHARACTERS = 200  # of a first prompt, as stored
LONGEST = 80  # one line of a run's heading
_SEEMS_CUT = OPENING_CHARACTERS - 10  # joining its lines has made it a little shorter
_SHORTEST = 12  # fewer characters say too little, so what follows them is kept
_LONG_PLACE = 36  # characters, from which an address or a path loses its middle

# A terminal's colours, a space of no width, what stands for a pasted image, and DSPy's mark of a field.
_UNSAID = lazy(r"\x1b\[[0-9;?]*[A-Za-z]|\u200b|(?<!!)\[[Ii]mage [^\[\]]*\](?!\()|\[\[ ## \w+ ## \]\]")
# What a harness or an editor puts around a request, and which says nothing of it.
_CONTEXT = lazy(
    r"<!--.*?(?:-->|$)|<((?=[\w-]*(?:reminder|context|environment|caveat|upload|attach|ide_))[\w-]+)\b[^<>]*>"
    r".*?(?:</\1>|$)"
)
_TAG = lazy(r"</?([A-Za-z][\w:-]*)(?:\s+[\w:-]+=[^<>]*)?\s*/?>|</[\w:-]*$")
# A request that has one of these elements is about it, so it is no wrapper.
_HTML = {"a", "b", "button", "div", "form", "iframe", "img", "input", "script", "span", "style", "svg"}
_FENCE = lazy(r"(?:```+|~~~+)(?:[a-z][\w+#-]*(?= ))?(.*?)(?:```+|~~~+|$)")
_LINK = lazy(r"(!?)\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\((?=[^()]*[/.:#]|$|http)((?:[^()]|\([^()]*\))*)(?:\)|$)")
_OPEN_LINK = lazy(r"[<\[](https?://[^\s<>\]]*)(?:[>\]]|$)")
_EMPHASIS = lazy(
    r"`+([^`]*)`*|(?<![\w*/])(\*{1,3}|_(?!_)|__(?=[^_]* [^_]*\w__)|~~)(?=[^\s*./_])(.+?)(?<=\S)\2(?![\w*])"
)
_LEADING_MARKS = lazy(r"^(?:(?:#{1,6}|[-*+•>❯]|-{3,}|\[[ xX]\]) )+")
# Where a later heading, list, rule, pasted log or line begins.
_NEXT_PART = lazy(
    r" (?:#{2,6} |# (?=[A-Z])|-{3,} |[❯•⎿] |>>> |- \[[ xX]\] |Traceback \(most|\[?\d{4}-\d\d-\d\d[T ]\d\d:)"
    r"|(?<=[:.?]) (?:1[.)]|[-*]) "
    r"| \*\*[A-Z][^*]*(?::\*\*| \w+\*\* (?=[A-Z][a-z]|I\b))"
    r"|(?<=[a-z]) (?:You|The|This|These|When|We|There|Here) [a-z]"
)
_ADDRESS = lazy(r"\bhttps?://(?:www\.)?([^\s?#]*[^\s?#.,;:)\"'])(?:[?#]\S*[^\s.,;:)\"'])?")
_PATH = lazy(r"(?<![^\s(\"'])([^\s/\\(\"']*)((?:[/\\][^\s/\\]+){3,})")
_SENTENCE_END = lazy(r"(?<=\w\w[.?!]) (?=[A-Z])")


def short_title(text: str) -> str:
    """Give the words of a text without their markup, in `LONGEST` characters at most."""
    line = " ".join(_UNSAID.sub("", text[: OPENING_CHARACTERS * 5]).split())
    words = _untagged(_CONTEXT.sub(" ", line)) or _untagged(line)
    before, *code = _FENCE.split(words)
    outside = " ".join([before, *code[1::2]]).strip()
    words = before if len(before) >= _SHORTEST else outside or " ".join(code)
    words = _OPEN_LINK.sub(r"\1", _LINK.sub(_label, _LINK.sub(_label, words)))  # a link may hold an image
    words = _LEADING_MARKS.sub("", " ".join(words.split()))
    if later := _NEXT_PART.search(words, _SHORTEST):
        words = words[: later.start()]
    elif len(line) >= _SEEMS_CUT and words and line.endswith(words[-3:]):
        words += "…"
    words = re.sub(" #{2,6} ", ": ", _plain(words)).removeprefix("**")  # closing stars may be cut off
    words = _PATH.sub(_short_path, _ADDRESS.sub(_short_address, words))
    return _shortened(" ".join(words.split()).rstrip(": ") or line)


def _untagged(text: str) -> str:
    """Drop the tags that wrap text. One in a sentence, such as `Vec<String>`, is part of what is said."""

    def unless_said(tag: re.Match[str]) -> str:
        if (tag[1] or "").lower() in _HTML:
            return tag[0]
        is_first = not _TAG.sub("", text[: tag.start()]).strip()
        may_close_later = len(text) > LONGEST and (is_first or "_" in (tag[1] or ""))
        wraps = tag[0].startswith("</") or f"</{tag[1]}>" in text or may_close_later
        return " " if wraps and text.count("`", 0, tag.start()) % 2 == 0 else tag[0]

    return _TAG.sub(unless_said, text).strip()


def _label(link: re.Match[str]) -> str:
    is_image, label, address = link.groups()
    return f"({label or 'image'})" if is_image else label or address


def _plain(text: str) -> str:
    """Drop the marks of code and of emphasis. Inside code, a star is only a star."""
    return _EMPHASIS.sub(lambda found: _plain(found[3]) if found[2] else found[1], text)


def _short_address(address: re.Match[str]) -> str:
    """Keep the host and the end. A page of a repository on GitHub is known without its host."""
    place = address[1].rstrip("/")
    if numbered := re.match(r"github\.com/([^/]+/[^/]+)/(?:pull|issues|discussions)/(\d+)", place):
        return f"{numbered[1]}#{numbered[2]}"
    return place


def _short_path(path: re.Match[str]) -> str:
    if len(path[0]) <= _LONG_PLACE:
        return path[0]
    *_, folder, name = re.findall(r"[/\\][^/\\]+", path[2])
    host = path[1] if "." in path[1][1:] else ""
    return f"{host}{'/' if host else ''}…{folder if len(folder + name) <= _LONG_PLACE else ''}{name}"


def _shortened(line: str) -> str:
    """End a long line with its last whole sentence, or else with its last whole word."""
    if len(line) <= LONGEST:
        return line
    ends = [end.start() for end in _SENTENCE_END.finditer(line, LONGEST // 2, LONGEST + 2)]
    space = line.rfind(" ", LONGEST * 2 // 3, LONGEST)
    return line[: ends[-1]] if ends else f"{line[: space if space > 0 else LONGEST - 1].rstrip(',;:.')}…"
