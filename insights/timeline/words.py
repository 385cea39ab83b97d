"""Compare results word by word. The live hook imports this, so it uses the standard library alone."""

import re

# Characters. A result that differs from the last only in an id or a counter is a short one.
LONGEST = 4_000
# Values that may change from one result to the next. With more, it is a table of figures.
MOST_CHANGING = 4

# `#` is what masking leaves, and what `#41` starts with. `90,000`, `1.5` and `OPS-41` are one word each.
_WORD = r"((?:[\w#]+|(?<=\w)-(?=[\w#])|(?<=\d)\.(?=\d)|(?<=\d),(?=\d{3}\b))+)"
_REPORTS_ERROR = r'\{[^{\[]*"(?:status": ?"error"|(?:ok|success)": ?false|error": ?(?:"[^"]|\{))'
# How agent frameworks and MCP servers open the result of a tool that raised an error.
_TOOL_FAILED = (
    r"(?i)(?:an? |(?:i )?encountered (?:an )?)?(?:unexpected )?(?:error|exception) (?:occurred )?"
    r"(?:(?:while|when|in|during) )?(?:executing|calling|invoking|running|trying to use|tool)\b.{0,200}:"
    r"|(?:tool|function) (?:\S{1,80} ){0,2}(?:failed|raised|error)\b.{0,40}:"
    r"|(?:failed|unable) to (?:execute|call|invoke|run) .{1,80}:|mcp error -?\d"
)
_TOOL_FAILED_CUES = ("error", "exception", "failed", "raised", "unable")
_OPENING = 120  # characters in which such a result has said so


def cut(text: str) -> list[str]:
    """Cut a text at the edges of its words, which then stand at the odd places."""
    return re.split(_WORD, text)


def layout(parts: list[str]) -> list[str]:
    """Give what lies between the words of a text that was cut, less any padding."""
    return [part.strip(" ") for part in parts[::2]]


def differ_in_few_words(one: str, other: str) -> bool:
    """Whether two texts are laid out alike, and no more of their words differ than ids and counters would."""
    ours, theirs = cut(one), cut(other)
    if layout(ours) != layout(theirs):
        return False
    pairs = zip(ours[1::2], theirs[1::2], strict=True)
    return len({pair for pair in pairs if pair[0] != pair[1]}) <= MOST_CHANGING


def unquoted(call: str) -> str:
    return re.sub(r"""\"[^"]*"|'[^']*'""", " ", call)


def has_no_more(result: str) -> bool:
    """Whether a read was told, in place of a file's text, that there is no more than it has had."""
    return bool(re.match(r"(?i).{0,60}\bfile .{0,20}(?:unchanged since|shorter than the)", result))


def says_tool_failed(result: str) -> bool:
    """Whether a result opens as a framework's report of a failed tool: "Error executing search: …"."""
    opening = result[:_OPENING].lower()
    return any(cue in opening for cue in _TOOL_FAILED_CUES) and bool(re.match(_TOOL_FAILED, result))


def is_only_an_error(result: str) -> bool:
    """Whether the result of a tool that is marked as having worked is one line that says otherwise."""
    return "\n" not in result and (result.startswith("Error: ") or says_tool_failed(result))


def reports_error(result: str) -> bool:
    """Whether a result is a short JSON object that says its call failed."""
    if len(result) > LONGEST or not result.startswith("{"):
        return False
    return bool(re.match(_REPORTS_ERROR, result))
