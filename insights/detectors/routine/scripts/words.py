"""Read a command as words that can be quoted again. Whatever is not plain is refused, never copied.

A word is text, in which the parts that the shell must still act on stand between two `LIVE` marks: a
variable, a `*`, or an operator, which is a word by itself. We write those parts; a trace never does.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile, pairwise

from ingest.actions.powershell import is_powershell
from ingest.actions.shapes import names, unwrapped
from ingest.lazy import lazy
from insights.text.quoting import DASHED_HOME, REDACTED

Words = tuple[str, ...]  # a command, or a pipeline

LIVE = "\0"
# The search for a script looks at each line dozens of times. A routine's passes seldom have more.
REMEMBERED_LINES = 1024


class NotPlain(Exception):
    """The steps cannot be a script. The message says why, as a clause."""


def live(text: str) -> str:
    return f"{LIVE}{text}{LIVE}"


def variable(name: str) -> str:
    return live(f"${{{name}}}")


UNLIKE = "the commands differ too much from run to run"
ROOT = variable("root")
GLOB = live("*")
INPUT = live("<<<")  # the next word is the command's input
_OPERATOR = lazy(rf"{LIVE}(?:\|\|?|[&\d]?>>?(?:&\d)?|<|<<<){LIVE}")
_VARIABLE = r"\$(?:[A-Z_][A-Z\d_]*+(?!\w)|\{[A-Z_][A-Z\d_]*+\})"
_PIECE = lazy(
    r"(?P<space>(?>[ \t]|\\\n)++)|(?P<link>&&|[;\n])"
    r"|(?P<operator>\|\|?+(?!&)|(?:&|(?<!\S)\d)?>>?+(?:&\d)?|<(?![<(]))"
    r"|(?P<comment>(?<!\S)#[^\n]*+)"
    # How agents pass a message of several lines: as an argument, as input, or with escapes.
    r"""|"\$\(\s*+cat ?<< ?(?P<mark>['"]?)(?P<end>\w+)(?P=mark) *+\n"""
    r"""(?>(?P<message>.*?)\n(?P=end)(?=[\n)]))\s*+\)\""""
    r"""|<< ?(?P<quote>['"])(?P<last>\w+)(?P=quote) *+\n(?P<input>.*?)\n(?P=last)(?=\n|\Z)"""
    r"""|\$'(?P<escapes>(?>[^'\\]|\\[nt'"\\])*+)'"""
    r"""|'(?P<single>[^']*+)'|"(?P<double>(?>[^"\\]|\\.)*+)"|\\(?P<escaped>.)"""
    rf"|(?P<variable>{_VARIABLE}|(?<![^\s=])~(?![^/\s]))|(?P<glob>\*(?!\*))"
    # Patterns with `?` or a range would lose their meaning in quotes. An address's `?a=1` is none.
    r"""|(?!\?(?![\w-]+=)|\[\w-\w)(?P<plain>\{[^\s{},.$`'"]*+\}|[^\s|&;<>(){}'"\\`$*])|(?P<other>.)""",
    re.DOTALL,
)
_IN_DOUBLE = lazy(rf"""\\(?P<escaped>["\\$`\n])|(?P<variable>{_VARIABLE})|`|\$[\w({{@*#?!$-]""")
_KEYWORDS = names("""
    if then else elif fi for while until do done case esac function select coproc [ [[ ! eval exec exit trap
    set alias read local return break continue pushd popd shift declare typeset readonly shopt
""")
_PLUGINS = lazy(r"/\.(?:claude|codex)/plugins/")
# Aligning goes a level deeper for each option. No command that an agent types again and again has more.
_MOST_OPTIONS = 60
_TRIMMERS = names("head tail")
_COMPUTED = "a command works out some of its own text, or uses more of the shell than lists and pipes"


def is_operator(word: str) -> bool:
    return LIVE in word and bool(_OPERATOR.fullmatch(word))


@lru_cache(maxsize=REMEMBERED_LINES)
def segments(line: Words) -> tuple[Words, ...]:
    """Cut a line before each operator, into its programs and its redirects."""
    cuts = [0, *(at for at, word in enumerate(line) if is_operator(word)), len(line)]
    return tuple(line[start:end] for start, end in pairwise(cuts))


def command_in(segment: Words) -> list[str]:
    """Give a segment's words from its program on, without variables or `sudo`. A redirect has none."""
    if is_operator(segment[0]) and "|" not in segment[0]:
        return []
    return unwrapped(list(dropwhile(lambda word: is_operator(word) or re.match(r"\w+=", word), segment)))


def lines_of(text: str) -> list[Words]:
    """Split a list of commands into the words of each."""
    text = text.replace("\r\n", "\n")
    if not all(character.isprintable() or character in "\n\t" for character in text):
        raise NotPlain("a command holds characters that cannot be seen")
    if "<<" not in text and is_powershell(text):
        raise NotPlain("the commands are PowerShell")
    if DASHED_HOME.search(text) or _PLUGINS.search(text):
        raise NotPlain("a command uses a folder of one person's agent")
    lines = [_untrimmed([_without_secrets(word) for word in words]) for words in _commands(text) if words]
    for line in lines:
        starts = [line[0], *(line[i + 1] for i, word in enumerate(line[:-1]) if word.startswith(f"{LIVE}|"))]
        is_unfinished = is_operator(line[-1]) and ">&" not in line[-1]
        if is_unfinished or any(word in _KEYWORDS or is_operator(word) or GLOB in word for word in starts):
            raise NotPlain(_COMPUTED)
        if sum(word.startswith("-") for word in line) > _MOST_OPTIONS:
            raise NotPlain("a command has too many options to compare")
        # `a && b || c` is not `a` and then `b || c`; and a lone assignment is for a later command to expand.
        if (live("||") in line and "&&" in text) or all(re.match(r"\w+=", word) for word in line):
            raise NotPlain(_COMPUTED)
    return lines


def _commands(text: str) -> Iterator[list[str]]:
    words: list[str] = []
    is_open = False
    for piece in _PIECE.finditer(text):
        kind = piece.lastgroup or "other"
        if kind == "link":
            yield words
            words = []
        elif kind == "operator":
            words.append(live(piece[0]))
        elif kind == "input":
            words += [INPUT, piece[kind]]
        elif kind == "message" and not piece["mark"] and re.search(r"[$`\\]", piece[kind]):
            raise NotPlain(_COMPUTED)
        if kind in ("link", "operator", "space", "comment", "input"):
            is_open = False
        elif is_open:
            words[-1] += _value(kind, piece[kind])
        else:
            words.append(_value(kind, piece[kind]))
            is_open = True
    yield words


def _value(kind: str, text: str) -> str:
    match kind:
        case "other":
            raise NotPlain(_COMPUTED)
        case "double":
            return _IN_DOUBLE.sub(lambda piece: _in_double(piece.lastgroup, piece[0]), text)
        case "message":
            return text.rstrip("\n")
        case "escapes":
            return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)
        case "variable":
            return variable("HOME" if text == "~" else text.strip("${}"))
        case "glob":
            return GLOB
    return text


def _in_double(kind: str | None, text: str) -> str:
    return text[1:].strip("\n") if kind == "escaped" else _value(kind or "other", text)


def _without_secrets(word: str) -> str:
    return REDACTED.sub(lambda secret: variable(f"SECRET_{secret[1].upper()}"), word)


def _untrimmed(words: list[str]) -> Words:
    """Drop a closing `head`, `tail` or `2>&1`, which differs by run and can hide a failure."""
    pipes = [index for index, word in enumerate(words) if word == live("|")]
    last = words[pipes[-1] + 1 :] if pipes else []
    if last and last[0] in _TRIMMERS and not any(map(is_operator, last)) and pipes[-1]:
        words = words[: pipes[-1]]
    if len(words) > 1 and words[-1] == live("2>&1") and not any(map(is_operator, words[:-1])):
        words = words[:-1]
    return tuple(words)


def quote(word: str) -> str:
    if is_operator(word):
        return word.strip(LIVE)
    if assignment := re.match(r"[A-Za-z_]\w*=(?=.)|--[\w-]+=(?=.)", word, re.ASCII | re.DOTALL):
        return assignment[0] + _quote_value(word[assignment.end() :])
    # A file whose name starts with a dash must not become an option.
    return _quote_value(f"./{word}" if word.startswith(GLOB) else word)


def _quote_value(word: str) -> str:
    parts = [
        part if re.fullmatch(r"[\w@%+=:,./-]*", part, re.ASCII) else in_double_quotes(part)
        for part in word.split(GLOB)
    ]
    return "*".join(parts) or '""'


def in_double_quotes(word: str) -> str:
    pieces = word.split(LIVE)
    pieces[::2] = [re.sub(r'["\\$`]', r"\\\g<0>", text) for text in pieces[::2]]
    return f'"{"".join(pieces)}"'
