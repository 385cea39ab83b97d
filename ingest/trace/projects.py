"""What one run tells of its project. `ingest.store.places` weighs that against what other runs tell."""

import re
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ingest.trace import Run
from ingest.trace.addresses import NAME_LENGTH, PATH_LENGTH, address_of, name_of
from ingest.trace.unknown import is_redacted, with_redacted_as

# Before a name, it means only the runs whose repository is not known, and not the repositories of that name.
FOLDER_MARK = "folder:"

# Where tools put their copies of a repository. The first to match names it.
_COPIES = [
    re.compile(pattern)
    for pattern in (
        r"/\.codex/worktrees/[^/]+/([^/]+)",
        r"/\.(?:cursor|windsurf)/worktrees/([^/]+)",
        r"/conductor/(?:workspaces|repos)/([^/]+)",
        r"^/~/(?:\.\w+/|\.)?(?:\w+-)?worktrees/([^/]+)/",
        r"/([^/~]+)/(?:\.(?:claude|gemini|opencode|git)/|\.)(?:worktrees?|trees|conductor|wt)(?:/|$)",
        r"/([^/]+?)(?<![-._])[-._]++(?:worktrees|wt(?=/))(?:/|$)",
        r"/(?:projects|src|code|dev|work|repos|git)/(?:worktrees|wt)/([^/]+)/",
        r"/([^/~]+)/worktrees(?:/|$)",
        r"/([^/~]+)/(?:\.[^/]+|node_modules)/",
    )
]
# Folders that lie inside a repository, and are not one themselves.
_INNER = re.compile(r"/(?:packages|crates|src/(?:main|test|components|lib))(?:/.*)?$|/(?:src|lib|tests?)$")
_HOME = re.compile(r"^(?:/(?:users|home|var/home)/[^/]+|/root|/~)(?=/|$)")
_DRIVE = re.compile(r"^(?:/\?)?/[a-z]:|^/mnt/[a-z](?=/|$)|^/[a-z](?=/users/)|^/wsl(?:\$|\.localhost)/[^/]+")
# Sandboxes, and folders that everybody has: runs that share one have nothing else in common.
_NAMELESS = re.compile(
    r"(?:/(?:testbed|app|workspaces?|repo|sandbox|src|code|work|workdir|mnt|data|opt|usr|srv|home|var))*"
    r"|/~(?:/(?:desktop|documents|downloads|projects|workspaces?|src|code|work|dev|repos))*"
    r"|.*/(?:tmp|temp|var/folders/[^/]+/[^/]+/t)(?:/tmp[^/]*)?"
)
_REMOTE = re.compile(
    r'^[ \t]*\[remote "([^"\n]+)"\][^\[]*?^[ \t]*url[ \t]*=[ \t]*"?([^"\r\n]+)', re.MULTILINE
)
_LOGIN = re.compile(r"(?<=://)[^/]*@")
_UNKNOWN = "\0"  # stands for what a publisher took out of a path or an address, since none holds it


class _Checkout(NamedTuple):
    folder: str  # the main one, for a worktree
    remote: str | None


class Clue(NamedTuple):
    """All that a run tells of its project."""

    address: str  # of its repository, else the name of its folder, its service or what was imported
    recorded: bool  # the address is a repository's, as the run or its checkout has it
    # The parts of a path. With `recorded`, all that lies in this folder belongs to the repository.
    folder: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return name_of(self.address) if self.recorded else self.address


class _Folder(NamedTuple):
    home: str  # the drive and the home folder
    path: str  # the rest. A worktree's is written as if it lay inside its main checkout
    root: str  # the start of `path` that looks like a checkout

    @property
    def name(self) -> str:
        name = self.root.rpartition("/")[2].removesuffix(".git")
        return "" if _is_nameless(self.root) or _UNKNOWN in name else name

    def parts(self, path: str) -> tuple[str, ...]:
        """Split a path, as far as it is known."""
        return tuple(takewhile(_is_known, (self.home, *filter(None, path.split("/")))))


def clue_of(run: Run, fallback: str, local: bool) -> Clue:
    """Read a run's clue. `local` says that it was made on this machine, so that its folder can be asked."""
    folder = _folder(run.cwd or "")
    if address := _known_address(run.repository or ""):
        return _in_repository(address, folder)
    if local and run.cwd and (checkout := _checkout(run.cwd)):
        main = _folder(checkout.folder)
        if address := address_of(checkout.remote) or main.name[:NAME_LENGTH]:
            return _in_repository(address, main)
    service = "" if is_redacted(run.service or "") else run.service or ""
    name = folder.name or service.strip().lower() or fallback.lower()
    return Clue(name[:NAME_LENGTH], False, folder.parts(folder.path) if run.cwd else ())


def clue_in(cwd: str) -> Clue:
    """Read the clue that a run in this folder of this machine would give."""
    return clue_of(Run("", "", cwd=cwd), "", local=True)


def remote_of(cwd: str) -> str | None:
    """Give the remote, without any login, of the checkout that holds this folder on this machine."""
    checkout = _checkout(cwd)
    return checkout.remote if checkout else None


def _is_known(part: str) -> bool:
    return _UNKNOWN not in part


def _known_address(remote: str) -> str:
    """Give the end of a remote's address that is known. Empty if its name is not."""
    parts = address_of(with_redacted_as(_UNKNOWN, remote[:PATH_LENGTH])).split("/")
    return "/".join(reversed(list(takewhile(_is_known, reversed(parts)))))


def _in_repository(address: str, folder: _Folder) -> Clue:
    """Take the folder above the working one for the checkout only if it has the repository's name."""
    path = folder.root if folder.name == name_of(address) else folder.path
    is_its_own = _is_known(folder.home + path) and not _is_nameless(path)
    return Clue(address, True, folder.parts(path) if is_its_own else ())


def _folder(cwd: str) -> _Folder:
    cwd = with_redacted_as(_UNKNOWN, cwd[:PATH_LENGTH])
    parts = re.split(r"[/\\]", cwd.strip().lower().removeprefix("file://"))
    whole = "".join(f"/{part}" for part in parts if part not in ("", ".", ".."))
    path = root = _HOME.sub("/~", _DRIVE.sub("", whole))
    home = whole.removesuffix(path.removeprefix("/~"))
    if copy := next(filter(None, (pattern.search(path) for pattern in _COPIES)), None):
        root = path[: copy.end(1)]
        path = f"{root}/{path[copy.end(1) :].lstrip('/')}".rstrip("/")
    if not _NAMELESS.fullmatch(outer := _INNER.sub("", root)):
        root = outer
    return _Folder(home, path, root)


def _is_nameless(path: str) -> bool:
    return bool(_NAMELESS.fullmatch(path)) or path.startswith("/testbed/")


@lru_cache(maxsize=4096)
def _checkout(cwd: str) -> _Checkout | None:
    start = Path(cwd[:PATH_LENGTH])
    if not start.is_absolute():
        return None
    try:
        for folder in (start, *start.parents):
            # A home folder that is kept in git is not the project of everything below it.
            if folder == Path.home() and folder != start:
                break
            if (folder / ".git").exists():
                return _read_checkout(folder)
    except (OSError, ValueError):  # not ours to read, or not a path on this system
        pass
    return None


def _read_checkout(folder: Path) -> _Checkout:
    git = folder / ".git"
    if git.is_file():  # a worktree or a submodule
        git = folder / _text(git).removeprefix("gitdir:").strip()
        if common := _text(git / "commondir"):
            git = (git / common).resolve()
            folder = git.parent if git.name.startswith(".") else git
    remotes = dict(_REMOTE.findall(_text(git / "config")))
    remote = remotes.get("origin") or next(iter(remotes.values()), None)
    return _Checkout(str(folder), remote and _LOGIN.sub("", remote.strip()))


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace").strip() if path.is_file() else ""
