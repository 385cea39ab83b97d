"""What git's commands and their output say of the branch of one checkout. "" is a detached head."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ingest.actions.shapes import names
from ingest.lazy import lazy
from insights.ledger.work.commands import Command

# Work goes on in these for years, so none is the branch of one pull request.
LASTING = names(
    "main master trunk default develop development dev next canary staging stable release production"
)
CHECKOUTS = ("gh pr checkout", "glab mr checkout")
_MOVES = ("git checkout", "git switch", *CHECKOUTS)
_CREATING = ("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")

_NAME = r"[^\s~^:?*\[\]\\'\"`$…(){}<>|;,-][^\s~^:?*\[\]\\'\"`$…(){}<>|;,]{0,199}"
_IS_NAME = lazy(rf"(?!HEAD$|[/.@]|.*\.\.){_NAME}(?<![/.])")
_FILE = lazy(r".*\.[a-z]{1,4}")
_COMMIT = lazy(r"[0-9a-f]{7,40}")
# Each is believed only beside a command that prints it. The group is named for what it shows.
# It begins with a line break, which `re` finds far sooner than a `^`.
_SHOWN = lazy(
    rf"\n(?:(?:Switched to (?:a new |and reset )?branch|Already on|Reset branch) '(?P<switch>{_NAME})'"
    r"|(?P<detach>HEAD is now at )"
    rf"|On branch (?P<status>{_NAME})"
    r"|(?P<detached>HEAD detached (?:at|from) |## HEAD \(no branch\))"
    rf"|## (?:No commits yet on )?(?P<short>{_NAME})(?: \[[a-z\d, ]{{1,40}}\])?\r?$"
    rf"|\[(?P<commit>{_NAME}) (?:\(root-commit\) )?[0-9a-f]{{7,40}}\] "
    rf"|\* (?P<list>{_NAME})(?:\r?$| +[0-9a-f]{{7,40}} )"
    rf"|Successfully rebased and updated refs/heads/(?P<rebase>{_NAME})\.)",
    re.MULTILINE,
)
_PRINTED_BY = {
    "switch": _MOVES,
    "detach": _MOVES,
    "status": ("git status", "git commit", "git stash"),
    "detached": ("git status",),
    "short": ("git status",),
    "commit": ("git commit",),
    "list": ("git branch",),
    "rebase": ("git rebase",),
}
_PRINTING = frozenset(name for each in _PRINTED_BY.values() for name in each)
_REFUSED = lazy(r"^(?:fatal|error): ", re.MULTILINE)


class Sighting(NamedTuple):
    branch: str  # after the step
    moved: bool  # the step went there. Otherwise it only saw where the checkout already was


def is_branch(name: str) -> bool:
    return bool(_IS_NAME.fullmatch(name))


def created_by(command: Command) -> str:
    """Name the branch that a command begins, if it does."""
    begins = command.name in ("git checkout", "git switch", "git worktree")
    return name if begins and is_branch(name := command.option(*_CREATING)) else ""


def renamed_to(command: Command) -> list[str]:
    """Give the old name, if it is spelt out, and the new name of a branch that a command renames."""
    return command.operands() if command.name == "git branch" and command.has("-m", "-M", "--move") else []


def sighting(commands: Sequence[Command], output: str, succeeded: bool) -> Sighting | None:
    """Tell where a step left a checkout: by its output, else by a command that is known to have worked."""
    shown = list(_shown(commands, output))
    moves = [n for n, each in enumerate(commands) if _destination(each) is not None]
    if moves and succeeded and not _REFUSED.search(output):
        destination = _destination(commands[moves[-1]]) or ""
        looked_again = any(each.name in ("git status", "git commit") for each in commands[moves[-1] :])
        if not shown or not (looked_again or shown[-1].moved):
            return Sighting(destination, moved=True)
    if not shown:
        return None
    went = any(each.moved for each in shown) or (bool(moves) and succeeded)
    return Sighting(shown[-1].branch, went)


def _destination(command: Command) -> str | None:
    """Name the branch that a command asks for, where it cannot mean a file."""
    if len(renamed := renamed_to(command)) == 1 and is_branch(renamed[0]):
        return renamed[0]
    if command.name not in ("git checkout", "git switch") or command.has("--", "--ours", "--theirs", "-p"):
        return None
    if name := created_by(command):
        return name
    if command.has("--detach", "-d"):
        return ""
    if len(operands := command.operands()) != 1 or not is_branch(name := operands[0]):
        return None
    if command.has("--track", "-t"):
        return name.partition("/")[2] or None
    if name.startswith(("origin/", "upstream/")):
        return ""
    is_sure = command.name == "git switch" or name in LASTING
    return name if is_sure or (command.has("-q", "--quiet") and _is_typical(name)) else None


def _shown(commands: Sequence[Command], output: str) -> Iterator[Sighting]:
    ran = {each.name for each in commands}
    only_git = all(name.startswith("git ") and name not in ("git show", "git diff") for name in ran)
    lines = output.strip().splitlines() if any(map(_asks_branch, commands)) else []
    if len(commands) == 1 and len(lines) == 1 and (is_branch(lines[0]) or lines[0] == "HEAD"):
        yield Sighting("" if lines[0] == "HEAD" else lines[0], moved=False)
    elif lines and _asks_branch(commands[0]) and _is_typical(lines[0]):
        yield Sighting(lines[0], moved=False)
    for found in () if ran.isdisjoint(_PRINTING) else _SHOWN.finditer(f"\n{output}"):
        sort = found.lastgroup or ""
        name, tracks, _ = found[sort].partition("...")
        if ran.isdisjoint(_PRINTED_BY[sort]):
            continue
        if sort == "detached" or (sort == "detach" and ran.isdisjoint(("git reset", "git worktree"))):
            yield Sighting("", moved=sort == "detach")
        # A heading or an item of some Markdown that the step also printed looks the same.
        elif is_branch(name) and (sort not in ("short", "list") or tracks or only_git or _is_typical(name)):
            yield Sighting(name, moved=sort == "switch")
    if len(commands) > 1 and lines and _asks_branch(commands[-1]) and _is_typical(lines[-1]):
        yield Sighting(lines[-1], moved=False)


def _asks_branch(command: Command) -> bool:
    if command.name == "git branch":
        return command.has("--show-current")
    is_short = command.has("--abbrev-ref", "--short" if command.name == "git symbolic-ref" else "")
    return is_short and command.operands() == ["HEAD"]


def _is_typical(name: str) -> bool:
    """Whether a word that could be anything is named as branches are."""
    if name in LASTING:
        return True
    is_joined = ("/" in name or "-" in name) and not name.startswith(("origin/", "upstream/"))
    return is_joined and is_branch(name) and not _FILE.fullmatch(name) and not _COMMIT.fullmatch(name)
