"""Put trace text into a file that agents load, so that it stays text and names nobody."""

import re
from collections.abc import Sequence

from ingest.trace.unknown import GAP, with_redacted_as
from insights.text.escaping import markdown_prose
from insights.text.phrases import code

# A longer command was written for one occasion, and a rule is paid for on every call.
COMMAND_CHARACTERS = 120

HOME = re.compile(
    r"""(?<![\w.~-])(?:(?:/mnt/[a-z]|/[a-z]|/var)?/(?:home|Users)/[^/\s'"`:;]+|/root(?![\w.-])"""
    r"""|[A-Za-z]:[\\/]{1,2}[Uu]sers[\\/]{1,2}(?:[^\\/\s'"`]+ [^\\/\s'"`]+(?=[\\/])|[^\\/\s'"`]+))"""
)
# Claude Code and pi name their own folders after the path of the project.
DASHED_HOME = re.compile(r"""(?<=[/\\])-{0,2}(?:[A-Z]-)?-(?:Users|home)-[^/\\\s'"`]+""")
REDACTED = re.compile(r"\[redacted-([0-9a-f]+)\]")
_CD_HERE = re.compile(r"""(?<![^\s`])cd ['"]?\./?['"]? ?(?:&&|;) ?""")
# What would open or close a comment, and so the block, or run a command as a skill loads.
_ACTIVE = re.compile(r"(?<=<!)(?=--)|(?<=--)(?=!?>)|(?<=!)(?=`)")
_GOES_ON = re.compile(r"(?:[;&|({\[,:]|(?:^|\s)(?:do|then|else))$")  # a line that needs no separator


def with_folders_as(name: str, text: str, folders: Sequence[str]) -> str:
    """Replace with `name` the folders that the runs worked in, which are given longest first."""
    for folder in folders:
        if folder in text:
            text = re.sub(rf"(?<![\w./~-]){re.escape(folder)}(?![\w.-])", lambda _: name, text)
    return text


def impersonal(text: str, folders: Sequence[str] = ()) -> str:
    """Make a text's paths relative to the project, and otherwise to the home folder."""
    text = _CD_HERE.sub("", with_folders_as(".", text, folders))
    return DASHED_HOME.sub("…", HOME.sub("~", text))


def separated(script: str) -> str:
    """Put a script on one line, with a semicolon where a line break parted its commands."""
    lines = [line.strip() for line in script.replace("\\\n", " ").splitlines() if line.strip()]
    ended = [line if _GOES_ON.search(line) else f"{line};" for line in lines[:-1]]
    return " ".join(ended + lines[-1:])


def inert(line: str) -> str:
    """One line of Markdown that can do nothing but be read. Trace text in it must be in backticks."""
    line = with_redacted_as(GAP, " ".join(line.split()))
    return _ACTIVE.sub(" ", "".join(filter(str.isprintable, line)))


def is_repeatable(command: str) -> bool:
    """Whether it can be given in full, so that an agent could type it."""
    whole = command and "…" not in command and not REDACTED.search(command)
    return bool(whole) and code(command, COMMAND_CHARACTERS) == f"`{command}`"


def fenced(text: str, language: str = "") -> str:
    """Put a text in a block of code that it cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def markdown(text: str) -> str:
    """An insight's words, for a file that agents load."""
    return inert(markdown_prose(text))
