"""PowerShell text as the POSIX commands that do the same, so that one set of rules serves both."""

import re

from ingest.actions.shapes import names
from ingest.actions.syntax import Command

_CMDLET = re.compile(
    r"(?:^|[;|({=\n])[ \t]*+(?:(?i:(?:get|set|add)-(?:content|childitem|location)\b)|\$env:"
    r"|(?:Get|Set|New|Remove|Move|Copy|Rename|Select|Where|ForEach|Write|Out|Start|Stop|Test|Invoke|Push)-[A-Z])"
)
# A part of each of those but `$env:`. It starts with a fixed character, so a search for it is far quicker.
_NOUN = re.compile(r"-(?:[A-Z]|(?i:content|childitem|location))")
_PROGRAM = re.compile(r"\.{0,2}[\\/]?[A-Za-z][\w.:\\/-]*+")
_STRING = r"""@'.*?(?:\n'@|\Z)|@".*?(?:\n"@|\Z)|'[^']*+'|"(?>[^"`]++|`.)*+\""""
_WORD = rf"""(?>{_STRING}|[^\s|&;(){{}}>'"`]++|`[^\r\n])++"""
_TOKEN = re.compile(
    rf"(?P<link>&&|\|\|?|[;\n(){{}}])|#[^\n]*|`\r?\n|(?P<assigned>\$[\w:]++[ \t]*+\+?=)"
    rf"""|(?P<redirect>[\d*]?>>?)[ \t]*+(?:&\d|(?P<file>{_WORD}))|(?P<word>{_WORD})|['"].*|&""",
    re.DOTALL,
)
_QUOTES = re.compile(r"""'([^']*+)'|"([^"]*+)\"""")
_KEYWORDS = names(
    "if else elseif foreach for while do try catch finally switch function return param throw break continue"
)
_SAME_AS = {
    "cd": "cd set-location sl chdir push-location",
    "cat": "get-content gc cat type",
    "ls": "get-childitem gci dir ls get-item test-path resolve-path get-command",
    "grep": "select-string sls findstr where-object where",
    "wc": "measure-object measure",
    "tee": "set-content add-content out-file tee-object",
    "rm": "remove-item ri del",
    "mv": "move-item rename-item",
    "cp": "copy-item",
    "touch": "new-item ni",
    "kill": "stop-process",
    "curl": "invoke-webrequest invoke-restmethod iwr irm",
    "sleep": "start-sleep sleep",
    "select": "select-object select",
    "echo": """write-output write-host foreach-object sort-object format-table format-list out-string out-null
        join-path split-path get-location pop-location convertfrom-json convertto-json""",
}
_POSIX = {cmdlet: name for name, cmdlets in _SAME_AS.items() for cmdlet in cmdlets.split()}
_SWITCHES = names("-raw -force -recurse -nonewline -append -wait -unique")


def is_powershell(text: str) -> bool:
    return bool(("$env:" in text or _NOUN.search(text)) and _CMDLET.search(text))


def parse_powershell(text: str) -> list[Command]:
    """Split PowerShell text into commands.

    Commands inside blocks and brackets are listed like the others. Expressions are left out.
    """
    statements: list[tuple[Command, bool]] = []
    command, piped, captured, called = None, False, False, False
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "link":
            piped = token[0] == "|" or (piped and command is None and token[0] == "\n")
            command, captured, called = None, token[0] == "(", False
        elif kind == "assigned" and command is None:
            captured = True
        elif token[0] == "&":
            called = True
        elif kind:
            if command is None:
                command = Command(token.start(), 0, piped)
                statements.append((command, captured))
                if kind == "word" and not called and not _is_program(token[0]):
                    command.words.append("echo")
            command.end = token.end()
            if kind == "file" and not token[0].startswith("2"):
                command.writes.append(_unquote(token["file"]))
            elif kind in ("word", "assigned"):
                command.words.append(_unquote(token[0]))
    for command, captured in statements:
        if command.words and (name := _POSIX.get(command.words[0].lower())):
            command.words = _translated(name, command.words[1:], captured)
    return [command for command, _ in statements]


def _is_program(word: str) -> bool:
    return bool(_PROGRAM.fullmatch(word)) and word.lower() not in _KEYWORDS and not re.match(r"\.\w", word)


def _unquote(word: str) -> str:
    return _QUOTES.sub(lambda part: part[1] or part[2] or "", word)


def _translated(name: str, arguments: list[str], captured: bool) -> list[str]:
    """Give a cmdlet as the words of the Unix command that does the same.

    `captured` output goes to a variable or an expression, so what was shown of it cannot be told.
    """
    options, plain = {}, []
    words = iter(arguments)
    for word in words:
        if not word.startswith("-"):
            plain.append(word)
        elif word.lower() not in _SWITCHES:
            options[word[1:].lower()] = next(words, "")

    def option(*keys: str) -> str:
        return next((options[key] for key in keys if key in options), "")

    path = option("path", "literalpath", "filepath") or next(iter(plain), "")
    first, last = option("totalcount", "first", "head"), option("tail", "last")
    if name == "cat":
        shown = ["head", "-n", first] if first else ["tail", "-n", last] if last else ["cat"]
        return [*(["sed", "-n", "p"] if captured else shown), path]
    if name == "select":
        if (skip := option("skip")[:9]).isdecimal():
            end = int(skip) + int(first[:9]) if first.isdecimal() else "$"
            return ["sed", "-n", f"{int(skip) + 1},{end}p"]
        return ["head", "-n", first] if first else ["tail", "-n", last] if last else ["echo"]
    if name == "sleep":
        thousandths = option("milliseconds", "m")
        return [name, f"{thousandths}ms" if thousandths else option("seconds", "s") or path]
    return [name, path] if name in ("cd", "tee") else [name, *arguments]
