"""The checkouts that a run works in, and the branch that each is on."""

import posixpath
from collections.abc import Iterator

from insights.ledger.work.commands import Command, folder_at
from insights.ledger.work.git import created_by, is_branch

OWN = "."  # the checkout that holds the run's folder
_DEEPEST = 12  # folders between a path and its checkout


class Checkouts:
    """Knows a checkout by its folder. The run's own and the worktrees that it adds are `ours`."""

    def __init__(self, cwd: str | None) -> None:
        self._cwd = cwd
        self._above = set(_outwards((cwd or "").replace("\\", "/").rstrip("/")))
        self._roots: set[str] = set()
        self.ours = {OWN}
        self.branch: dict[str, str] = {}

    def holding(self, path: str) -> str:
        """Give the checkout that a path lies in. One outside all that are known stands for itself."""
        if root := next((each for each in _outwards(path) if each in self._roots), None):
            return root
        is_outside = path.startswith(("/", "~", "$", "..")) or path[1:2] == ":"
        is_own = not is_outside or path in self._above or (not self._cwd and not path.startswith("/tmp"))
        return OWN if is_own else path

    def note(self, command: Command) -> None:
        """Learn of the checkout that a command makes, if it makes one."""
        operands = command.operands("-b", "-B", "--branch", "--depth", "--reason", "-o", "--filter")
        if command.name == "git worktree" and operands[:1] == ["add"] and len(operands) > 1:
            root = folder_at(operands[1], self._cwd, command.folder)
            start = operands[2] if len(operands) > 2 else posixpath.basename(root)
            is_detached = command.has("--detach", "-d") or not _is_local_branch(start)
            branch = created_by(command) or ("" if is_detached else start)
            # One with no branch is for a look or a trial, and the work stays where it was.
            if branch and self.holding(command.folder) in self.ours:
                self.ours.add(root)
            self._roots.add(root)
            self.branch[root] = branch
        elif command.name in ("git clone", "gh repo clone", "git init"):
            clones = command.name != "git init"
            named = [posixpath.basename(each).removesuffix(".git") for each in operands[:1] if clones]
            path = [*operands[clones:], *named, "."][0]
            if (root := folder_at(path, self._cwd, command.folder)) != OWN:
                self._roots.add(root)


def _is_local_branch(name: str) -> bool:
    is_commit = len(name) >= 7 and all(letter in "0123456789abcdef" for letter in name)
    return is_branch(name) and not is_commit and not name.startswith(("origin/", "upstream/"))


def _outwards(path: str) -> Iterator[str]:
    for _ in range(_DEEPEST):
        if path:
            yield path
        path = path.rpartition("/")[0]
