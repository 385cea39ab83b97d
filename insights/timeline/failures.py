"""What a failed result specifically says, in a form that is the same wherever that failure comes back.

The live hook imports this on every failed call, so it uses the standard library alone, and compiles a
pattern only for a line that holds its cue.
"""

import re
from enum import StrEnum
from typing import NamedTuple

from insights.timeline.words import says_tool_failed

# A cause is stated at the start or the end of an output, on a short line. These also bound every search.
EDGE_LENGTH = 2_000
LINE_LENGTH = 240


class Fault(StrEnum):
    HOOK = "hook"  # a Git hook refused
    COMMAND = "command"  # not installed, or not on the path
    MODULE = "module"
    TASK = "task"  # a script, target or subcommand that does not exist
    FLAG = "flag"
    PATH = "path"
    OTHER = "other"  # none of these, but with an error line of its own


class Failure(NamedTuple):
    fault: Fault
    name: str  # what was missing or refused; for OTHER, the line without its particulars
    line: str

    @property
    def fingerprint(self) -> str:
        """What tells this failure from others. It is the subject of its `recurring-error` insight."""
        return f"{self.fault}:{self.name}"


_NAME = r"""['"`‘“]?([^\s'"`‘’“”]+?)['"`’”]?"""
_END = r"(?=[.,:;?]*(?:\s|$))"
_FLAG = r"""['"`‘]?(-{0,2}\w[\w-]*)"""
_REFUSED = "(?:unknown|unrecognized|unrecognised|invalid|illegal|unexpected|unsupported|no such|bad)"
# "Command not found", from a shell in another language.
_NOT_FOUND = (
    *("befehl nicht gefunden", "kommando nicht gefunden", "commande introuvable", "orden no encontrada"),
    *("no se encontró la orden", "comando não encontrado", "comando non trovato", "команда не найдена"),
    *("未找到命令", "コマンドが見つかりません", "명령어를 찾을 수 없음"),
)
_NO_SUCH_FILE = (
    *(
        "datei oder verzeichnis nicht gefunden",
        "aucun fichier ou dossier",
        "no existe el",
        "нет такого файла",
    ),
    *("没有那个文件或目录", "そのようなファイルやディレクトリはありません"),
)
_ERROR_ELSEWHERE = "fehler|erreur|erro|errore|ошибка|错误|錯誤|エラー|오류"

# The fault, a lower-case cue that the line must hold, and a pattern that captures the name. First wins.
_RULES = (
    (Fault.HOOK, "pre-", r"(pre-commit|pre-push)\b.{0,40}\b(?:fail|exited|reject|block)"),
    (Fault.HOOK, "commit-msg", r"(commit-msg)\b.{0,40}\b(?:fail|exited|reject)"),
    (Fault.HOOK, "- hook id: ", r"^- hook id: (\S+)"),
    (Fault.COMMAND, "command not found: ", r"command not found: (\S+)"),
    (Fault.COMMAND, "command not found", rf"(?:^|\s){_NAME}: command not found"),
    *((Fault.COMMAND, words, rf"(?:^|\s)([^\s:：]+) ?[:：] ?{words}") for words in _NOT_FOUND),
    (Fault.COMMAND, ": not found", r"sh: (?:(?:line )?\d+: )?(\S+): not found$"),
    (Fault.COMMAND, "is not recognized as", r"'([^']+)' is not recognized as"),
    (Fault.COMMAND, "executable file not found", r'"([^"]+)": executable file not found'),
    (Fault.COMMAND, "fish: unknown command", r"unknown command: (\S+)"),
    (Fault.COMMAND, "env: ", rf"^(?:/usr/bin/)?env: {_NAME}: no such file"),
    (Fault.COMMAND, "failed to spawn", rf"failed to spawn: {_NAME}{_END}"),
    (Fault.MODULE, "no module named", rf"no module named {_NAME}{_END}"),
    (Fault.MODULE, "cannot find ", r"""cannot find (?:module|package) ['"]([^'"]+)"""),
    (Fault.MODULE, "cannot load such file", r"cannot load such file -- (\S+)"),
    (Fault.MODULE, "no package called", rf"no package called {_NAME}{_END}"),
    (Fault.MODULE, "provides package", rf"no required module provides package {_NAME}{_END}"),
    (Fault.MODULE, "providing package", rf"entry for module providing package {_NAME}{_END}"),
    (Fault.MODULE, "in @inc", r"can't locate (\S+) in @INC"),
    (Fault.TASK, "missing script", rf"missing script: {_NAME}{_END}"),
    (Fault.TASK, "no rule to make", rf"no rule to make target {_NAME}\.\s+stop"),
    (Fault.TASK, "command", rf"{_REFUSED} (?:sub)?command:? (?=['\"`]\w){_NAME}{_END}"),
    (Fault.TASK, " found", r"""(?:command|task|script) ['"]([^'"]+)['"] (?:not|could not be) found"""),
    (Fault.TASK, "is not a ", r"'([^']+)' is not a \w+ command"),
    (Fault.TASK, "not contain recipe", rf"not contain recipes? {_NAME}{_END}"),
    (Fault.FLAG, "option", rf"{_REFUSED} option(?:: | -- | (?=\W)){_FLAG}"),
    (Fault.FLAG, "flag", rf"(?:{_REFUSED} (?:shorthand )?flag|flag provided but not defined):? {_FLAG}"),
    (Fault.FLAG, "argument", rf"{_REFUSED} arguments?:? (?=['\"`]?-){_FLAG}"),
    (Fault.PATH, "no such file", r"""no such file or directory[:,] (?:\w+ )?['"]([^'"]+)"""),
    (Fault.PATH, "no such file", r"""['"‘]([^'"‘’]+)['"’]: (?:\[errno 2\] )?no such file"""),
    (Fault.PATH, "no such file", r"^\S+: no such file or directory: (\S+)"),  # zsh names itself first
    (Fault.PATH, "no such file", r"(?:^|\s)([^\s'\"]+): no such file"),
    (Fault.PATH, "no such file", r"no such file or directory: (\S+)"),
    (Fault.PATH, "not ", rf"(?:file|path|directory) (?:not found|does not exist): {_NAME}{_END}"),
    (Fault.PATH, "does not exist", rf"(?:file|path|directory) {_NAME} does not exist"),
    *((Fault.PATH, words, rf"(?:^|\s){_NAME} ?[:：] ?{words}") for words in _NO_SUCH_FILE),
    (Fault.PATH, "cannot find path", r"cannot find path '([^']+)'"),
)
_UNNAMED_PATH = r"(?:file|path) (?:does not exist|not found)|no such file"
_COLOUR = r"\x1b\[[0-9;?]{0,32}[A-Za-z]"
_COUNT = r"[1-9](?<!\w.)\d{0,5}"  # a pattern that opens with `\b` is tried at every character
# What test runners, compilers and linters say about the code under development.
# Each comes with a cue, since a search for text is far faster than one for a pattern.
_RED = (
    (" fail", rf"{_COUNT} (?:tests? |examples? |specs? )?fail(?:ed|ing|ure)"),
    (" problem", rf"{_COUNT} problem"),
    ("FAIL", r"(?m)^\W{0,8}FAIL|\bFAILED\b(?<!BUILD FAILED)"),
    ("not ok ", r"(?m)^not ok "),
    ("Failures: ", r"Failures: [1-9]"),
    ("Error", r"(?:Assertion|AssertionFailed|Syntax|Indentation|Compile)Error"),
    ("panicked at", r"panicked at"),
    ("COMPILATION ERROR", r"COMPILATION ERROR"),
    ("error", r"error(?:\[E\d| [A-Z]{2}\d)"),
    ("Found ", r"Found [1-9]\d{0,5} (?:error|diagnostic)"),
    (":", r"\.\w{1,5}:\d{1,6}:(?:\d{1,4}(?::| - error)| error)"),
)
# Lines that every failure of a program has, those that only say where or what next, and passing trouble.
_GENERIC = (
    r"^\W*(?:traceback|warn|hint|note|usage|at |file \"|raise |npm (?:warn|notice|error code))"
    r"|exit(?:ed with)? (?:code|status)|(?:command|build) failed|\*\*\* \[|complete log|for more info"
    r"|error (?:has )?occurred\W*$|went wrong|(?:unknown|unexpected|internal server) error\W*$"
    r"|try again|timed? ?out|\b(?:429|50[0234])\b"
)
_COMPLAINT = (
    r"error|fatal|exception|denied|refus|reject|fail|cannot|can't|couldn't|unable|invalid"
    rf"|(?:{_ERROR_ELSEWHERE}) ?[:：]"
)
# How a failure opens: with an exit status, or with a word such as "Error" after at most a program's name.
_OPENS_AS_FAILURE = (
    rf"\W{{0,4}}(?:[\w.-]{{1,30}}: )?(?:(?:\w{{0,30}}(?:error|exception)|fatal|{_ERROR_ELSEWHERE}) ?[:：]"
    r"""|error"?: ?["{]|traceback \(most|exit code:? [1-9]|\(\d\d?\) )"""
    r"|.{0,80}\b(?:permission denied|connection refused)"
    r"|(?:http (?:error )?)?(?:401:? unauthori[sz]ed|403:? forbidden)"
)
# A longer result did more than complain.
_COMPLAINT_LENGTH = 600
# Ordinary output holds these words too, so they count only on the line where a cause is expected.
_MILD_COMPLAINT = r"missing|must|requir|instead|\bnot?\b"
# Paths, words with a digit in them, and branch names.
_PARTICULAR = r"(?<!\S)\S*[/\\]\S*|(?<![\w.-])[\w.-]*\d[\w.-]*|(?<=branch )\S+"
# With fewer words a line says that something failed, not what.
_FEWEST_WORDS = 3


def failure_of(result: str, path: str = "", cwd: str | None = None) -> Failure | None:
    """Read the specific failure from a failed call's result. None for a red test or a generic line.

    `path` is the file that the call named, for tools that do not repeat it. `cwd` is the run's folder.
    """
    lines = _lines(result)
    named = _named(lines, cwd)
    if named and named.fault in (Fault.HOOK, Fault.COMMAND, Fault.MODULE):
        return named
    if is_red(result):
        return None
    if named:
        return named
    if path and lines and re.search(_UNNAMED_PATH, lines[0], re.I):
        return Failure(Fault.PATH, relative(path, cwd), lines[0].partition(". ")[0])
    # A stack trace ends with its cause. Other programs start with it.
    ordered = lines[::-1] if is_crash(result) else lines
    coded = None  # a line that is only an error's code, which will do if none says more
    for place, line in enumerate(line for line in ordered if not line.startswith("Exit code")):
        lower = line.lower()
        complains = re.search(_COMPLAINT, lower) or (place == 0 and re.search(_MILD_COMPLAINT, lower))
        if complains and not re.search(_GENERIC, lower):
            gist = re.sub(_PARTICULAR, "#", lower)
            unspaced = sum(letter >= "\u3040" for letter in gist) // 2  # about two characters make a word
            if sum(word != "#" for word in gist.split()) + unspaced >= _FEWEST_WORDS:
                return Failure(Fault.OTHER, gist, line)
            if not coded and re.search(r"\w-\w{1,30}-\w", gist):
                coded = Failure(Fault.OTHER, gist, line)
    return coded


def names_a_cause(result: str) -> bool:
    """Whether a result says what was missing or refused. This is much quicker than `failure_of`."""
    return _named(_lines(result), None) is not None


def lacks_path(result: str) -> bool:
    """Whether a short result says that a file is missing, and not which."""
    is_short = len(result) <= _COMPLAINT_LENGTH
    return is_short and bool(re.search(_UNNAMED_PATH, result, re.I)) and not names_a_cause(result)


def reads_as_failure(result: str, *, ran: bool) -> bool:
    """Whether a result reads as a failure, for a source that does not mark them.

    `ran` is true of a command's output, as against a file's.
    """
    if len(result) > _COMPLAINT_LENGTH and not ran:
        return False
    if says_tool_failed(result) or re.match(_OPENS_AS_FAILURE, result[:LINE_LENGTH], re.I):
        return True
    return len(result) <= _COMPLAINT_LENGTH and bool(
        _named(_lines(result)[:2], None) or (ran and is_red(result))
    )


def is_red(result: str) -> bool:
    """Whether a test, build or lint ran, and found fault with the code."""
    text = _edges(result)
    return any(cue in text and re.search(pattern, text) for cue, pattern in _RED)


def is_crash(result: str) -> bool:
    return "Traceback (most recent" in result


def _edges(result: str) -> str:
    if len(result) > 2 * EDGE_LENGTH:
        result = f"{result[:EDGE_LENGTH]}\n{result[-EDGE_LENGTH:]}"
    return re.sub(_COLOUR, "", result).replace("<tool_use_error>", "").replace("</tool_use_error>", "")


def _lines(result: str) -> list[str]:
    return [line[:LINE_LENGTH] for line in map(str.strip, _edges(result).splitlines()) if line]


def _named(lines: list[str], cwd: str | None) -> Failure | None:
    lowered = [line.lower() for line in lines]
    whole = "\n".join(lowered)
    for fault, cue, pattern in _RULES:
        if cue in whole:
            for line, lower in zip(lines, lowered, strict=True):
                if cue in lower and (match := re.search(pattern, line, re.I)):
                    if fault is Fault.HOOK:  # some escape their report's line ends
                        return Failure(fault, match[1].lower(), line.replace("\\n", " "))
                    return Failure(fault, relative(match[1], cwd), line)
    return None


def relative(path: str, cwd: str | None = None) -> str:
    """Make a path the same in every checkout of a project."""
    path = re.sub(r"\\+", "/", path)
    if cwd:
        path = path.removeprefix(cwd.replace("\\", "/").rstrip("/") + "/")
    return path.removeprefix("./").rstrip("/") or path
