"""The `git`, `gh` and `glab` commands of a step, each with the folder that it ran in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ingest.actions import Act
from ingest.actions.code_mode import inner_calls, script_in
from ingest.actions.naming import locate
from ingest.actions.shapes import program, unwrapped
from ingest.actions.syntax import parse
from ingest.actions.vocabulary import COMMAND, FOLDER
from ingest.lazy import lazy
from ingest.trace import Step
from ingest.trace.addresses import PATH_LENGTH
from insights.text.quoting import HOME

# Most commands cannot tell of a branch or a pull request, and are not parsed again.
# It begins with the letter that `git`, `gh` and `glab` share, as `re` finds that far sooner than a `\b`.
_TELLING = lazy(
    r"g(?<!\wg)(?:it(?:\.exe)? (?:-[Cc] \S+ |--\S+ ){0,4}"
    r"(?:checkout|switch|status|commit|branch|rev-parse|symbolic-ref|worktree|push|rebase|clone|init)"
    r"|h(?:\.exe)? (?:pr|repo clone|-R|--repo)|lab(?:\.exe)? mr)\b"
)
_PROGRAMS = ("git", "gh", "glab")
_MOST_COMMANDS = 50  # of one step


class Command(NamedTuple):
    name: str  # "git switch", "gh pr create", or "" for any other program
    arguments: list[str]
    folder: str  # relative to the run's, if it lies inside

    def option(self, *names: str) -> str:
        """Give the value of an option, or ""."""
        for word, following in zip(self.arguments, [*self.arguments[1:], ""], strict=False):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else following
        return ""

    def has(self, *flags: str) -> bool:
        return any(word in flags for word in self.arguments)

    def operands(self, *valued: str) -> list[str]:
        """List the words that are no options, nor the values of these."""
        pairs = zip(["", *self.arguments], self.arguments, strict=False)
        return [word for before, word in pairs if not word.startswith("-") and before not in valued]


def commands_of(step: Step, act: Act, cwd: str | None) -> list[Command]:
    """List a step's commands in order, or none if none of them tells of a branch or a pull request."""
    if not _TELLING.search(act.command):
        return []
    calls = [(act.command, _field(step.arguments, FOLDER))]
    if (script := script_in(step.tool, step.arguments)) and any(name in script for name in FOLDER):
        inner = [(_field(fields, COMMAND), _field(fields, FOLDER)) for _, fields in inner_calls(script)]
        calls = [call for call in inner if call[0]] or calls
    return [each for text, folder in calls for each in _parsed(text, folder, cwd)][:_MOST_COMMANDS]


def folder_at(path: str, cwd: str | None, start: str) -> str:
    """Give the folder that a path leads to from `start`."""
    if "--show-toplevel" in path:
        return start
    if path.startswith(("~", "$HOME")) and (home := HOME.match(cwd or "")):
        path = home[0] + path.removeprefix("~").removeprefix("$HOME")
    return locate(path, cwd, start)[:PATH_LENGTH]


def _field(arguments: Any, names: tuple[str, ...]) -> str:
    values = (arguments.get(name) for name in names) if isinstance(arguments, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def _parsed(text: str, folder: str, cwd: str | None) -> Iterator[Command]:
    folder = folder_at(folder or ".", cwd, "")
    for each in parse(text):
        if not each.words or each.piped:
            continue
        first, *words = unwrapped(each.words)
        if first in ("cd", "pushd"):
            folder = folder_at(words[-1] if words else "~", cwd, folder)
        elif (name := program(first)) in _PROGRAMS:
            yield _command(name, words, folder, cwd)
        else:
            yield Command("", words, folder)


def _command(name: str, words: list[str], folder: str, cwd: str | None) -> Command:
    """Take the subcommand from behind the program's own options."""
    start = 0
    while start < len(words) - 1 and words[start].startswith("-"):
        if words[start] == "-C":
            folder = folder_at(words[start + 1], cwd, folder)
        start += 2 if words[start] in ("-C", "-c", "-R", "--repo") else 1
    if name == "git":
        return Command(" ".join([name, *words[start : start + 1]]), words[start + 1 :], folder)
    return Command(" ".join([name, *words[start : start + 2]]), words[start + 2 :] + words[:start], folder)
