"""Shell text as a flat list of simple commands, in the order written. Nothing is expanded or run."""

import re
from functools import cache, lru_cache
from itertools import dropwhile
from operator import itemgetter
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# The parser is quadratic on some nonsense. Longer text is nearly always a file's body, which is cut first.
PARSED_LENGTH = 8_000
# Plain commands are read in linear time, but a command that goes on for longer has shown what it is.
SCANNED_LENGTH = 100_000
# Each costs a pattern of its own, and no real command has more.
_DOCUMENTS = 200
# Commands come back often, but long ones seldom do, and would fill a cache's memory.
CACHED_LENGTH = 2_000


class Command(Struct):
    start: int
    end: int
    piped: bool = False  # it reads the output of the one before
    words: list[str] = []  # unquoted, without leading assignments and redirects
    writes: list[str] = []  # where its output is redirected
    document: str = ""  # a here-document


_QUOTED = r"""'[^']*+'|"(?>[^"\\`$]++|\\.|\$(?!\())*+\""""
_WORD = rf"""(?>[^\s|&;<>()'"\\`]++|\\.|{_QUOTED})++"""
# Words in a row are one token, up to a comment, a redirect with a number, or a line that is continued.
_WORDS = rf"{_WORD}(?> (?!#|\d[<>]|\\\n){_WORD})*+"
_TOKEN = re.compile(
    rf"(?>[ \t\r]|\\\n)*+(?:(?P<link>&&|\|\||\|&?|[;\n]|&(?!>))|#[^\n]*"
    rf"|(?P<redirect>&>>?|\d?(?:>[>&|]?|<))[ \t]*+(?P<file>{_WORD})|(?P<words>{_WORDS})|(?P<other>.)|\Z)",
    re.DOTALL,
)
_ONE_WORD = re.compile(_WORD, re.DOTALL)
_QUOTING = re.compile(r"""'([^']*+)'|"(?P<double>(?>[^"\\]++|\\.)*+)"|\\([^\w.])""", re.DOTALL)
_ESCAPE = re.compile(r"""\\(["\\$`])""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_HERE = re.compile(r"""(?<!<)<<-?[ \t]*+['"\\]?([A-Za-z_][\w-]*+)['"]?""")
_KEYWORDS = frozenset(["if", "for", "while", "until", "case", "function", "select", "{", "[[", "!"])


def parse(text: str) -> list[Command]:
    """List a text's commands. Callers share them, and must not change them."""
    return (_cached if len(text) <= CACHED_LENGTH else _parse)(text)


def _parse(text: str) -> list[Command]:
    text, documents = _without_documents(text) if "<<" in text else (text, [])
    commands = _parse_simple(text[:SCANNED_LENGTH])
    if commands is None:
        commands = _parse_compound(text)
    later = reversed(commands)
    command = next(later, None)
    for position, document in reversed(documents):
        while command and command.start > position:
            command = next(later, None)
        if command:
            command.document = document
    return commands


# Enough for the commands of a long run, which its profile and its detectors ask for again.
_cached = lru_cache(maxsize=1024)(_parse)


def _without_documents(text: str) -> tuple[str, list[tuple[int, str]]]:
    """The text with here-documents blanked, so that positions hold, and each one with its position."""
    documents: list[tuple[int, str]] = []
    kept, position = [], 0
    while len(documents) < _DOCUMENTS and (opening := _HERE.search(text, position)):
        body = text.find("\n", opening.end())
        if body < 0:
            break
        closing = re.compile(rf"\n[ \t]*+{opening[1]}(?=[ \t\r]*+(?:[\n)\"']|\Z))").search(text, body)
        end = closing.end() if closing else len(text)
        documents.append((opening.start(), text[body + 1 : closing.start() if closing else end]))
        kept += [text[position : opening.start()], " " * len(opening[0]), text[opening.end() : body]]
        kept.append(" " * (end - body))
        position = end
    return "".join([*kept, text[position:]]), documents


def _unquote(word: str) -> str:
    return _QUOTING.sub(_inside, word) if _has_quoting(word) else word


def _has_quoting(text: str) -> bool:
    return "'" in text or '"' in text or "\\" in text


def _inside(quoted: re.Match[str]) -> str:
    text = quoted[quoted.lastindex or 0]
    return _ESCAPE.sub(itemgetter(1), text) if quoted.lastgroup == "double" else text


def _redirect(command: Command, operator: str, file: str) -> None:
    if operator in (">", ">>", ">|", "1>", "1>>", "&>", "&>>"):
        command.writes.append(_unquote(file))


def _parse_simple(text: str) -> list[Command] | None:
    """Parse lists and pipelines of plain commands, which is most of what agents run, or give None."""
    commands: list[Command] = []
    command, piped = None, False
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "other":
            return None
        if kind == "link":
            piped = token[kind] in ("|", "|&") or (piped and command is None)
            command = None
        elif kind:
            is_quoted = _has_quoting(written := token[kind])
            words = _ONE_WORD.findall(written) if is_quoted else written.split(" ")
            if command is None:
                if words[0] in _KEYWORDS:
                    return None
                command = Command(token.start("words" if kind == "words" else "redirect"), 0, piped)
                commands.append(command)
            command.end = token.end()
            if kind == "file":
                _redirect(command, token["redirect"], written)
                continue
            if not command.words and "=" in words[0]:
                words = list(dropwhile(_ASSIGNMENT.match, words))
            command.words += map(_unquote, words) if is_quoted else words
    return commands


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _parse_compound(text: str) -> list[Command]:
    # One byte a character, so that the tree's positions are the text's.
    source = text.rstrip()[:PARSED_LENGTH].encode("ascii", "replace").replace(b"?", b"_")
    commands: list[Command] = []
    piped = False

    def written(node: "Node") -> str:
        return text[node.start_byte : node.end_byte]

    pending = [_parser().parse(source).root_node]
    while pending:
        node = pending.pop()
        if node.type in ("command", "declaration_command", "unset_command"):
            command = Command(node.start_byte, node.end_byte, piped)
            commands.append(command)
            piped = False
            for child in node.children:
                if child.type == "file_redirect":
                    pending.append(child)
                elif command.words or child.type != "variable_assignment":
                    command.words.append(_unquote(written(child)))
        elif node.type == "file_redirect":
            if commands and (token := _TOKEN.match(written(node))) and token["file"]:
                _redirect(commands[-1], token["redirect"], token["file"])
                commands[-1].end = max(commands[-1].end, node.end_byte)
        elif node.type in ("|", "|&"):
            piped = bool(commands)
        elif node.type not in ("command_substitution", "process_substitution", "test_command", "case_item"):
            pending += reversed(node.children)
        elif node.type == "case_item":
            pending += reversed(node.named_children)
        elif node.parent and node.parent.type == "variable_assignment":
            pending += reversed(node.children)
    return commands
