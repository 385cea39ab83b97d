r"""How an agent starts Wheelspin, and that command as a line for its shell.

On Windows, Codex and Gemini CLI use PowerShell. Claude Code uses Git Bash if it is installed, and PowerShell
if not. So one form is written that means the same in both:

    C:/Users/"Sean O'Brien"/bin/wheelspin.exe

It has no backslash, which bash would drop. It does not start with a quote, which PowerShell would take for a
string to print.
"""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

NAME = r"wheelspin(?:\.(?:exe|cmd|bat))?"  # a pattern for the program's file, in either case

_PLAIN = re.compile(r"[A-Za-z0-9_.:-]+")
# The signs that act between double quotes, where PowerShell counts the curly ones too; or else a name.
_PIECE = re.compile(r"(?P<active>[$`\u201c-\u201e]+)|[^/$`\u201c-\u201e]+")


class Program(NamedTuple):
    path: str  # absolute, since an agent's PATH need not be the user's
    home: str  # the data folder
    windows: bool

    def arguments(self, *words: str) -> list[str]:
        return [*words, "--home", self.home]

    def line(self, *words: str) -> str:
        command = [self.path, *self.arguments(*words)]
        return " ".join(map(_for_windows, command)) if self.windows else shlex.join(command)

    def unfailing_line(self, *words: str) -> str:
        """Give a line that ends with status 0, also once Wheelspin has been removed."""
        # Windows PowerShell has no `||`.
        return self.line(*words) + (" ; exit 0" if self.windows else " || true")


def is_written_by_us(command: Sequence[object], name: str) -> bool:
    """Say whether these words start this command of Wheelspin as we would, wherever it was installed then."""
    match command:
        case [str(path), first, "--home", _] | [str(path), first, "--server", _, "--home", _]:
            return first == name and bool(re.search(rf"[/\\]{NAME}\Z", path, re.IGNORECASE))
    return False


def _for_windows(word: str) -> str:
    return _PIECE.sub(_quoted, word.replace("\\", "/"))


def _quoted(piece: re.Match[str]) -> str:
    if piece["active"]:
        return f"'{piece[0]}'"
    return piece[0] if _PLAIN.fullmatch(piece[0]) else f'"{piece[0]}"'
