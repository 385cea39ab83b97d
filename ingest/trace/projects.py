"""Which project a run belongs to. All clones and worktrees of a repository make one."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ingest.trace import Run

# The longest path that Linux allows. What is longer is not a folder or an address.
PATH_LENGTH = 4096
NAME_LENGTH = 100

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


class _Checkout(NamedTuple):
    folder: str  # the main one, for a worktree
    remote: str | None


def project_name(run: Run, fallback: str, local: bool) -> str:
    """`local` says that the run was made on this machine, so that its folder can be asked."""
    name = _repository_name(run.repository)
    if not name and run.cwd:
        if local and (checkout := _checkout(run.cwd)):
            name = _repository_name(checkout.remote) or _folder_name(checkout.folder)
        name = name or _folder_name(run.cwd)
    return (name or (run.service or "").strip().lower() or fallback)[:NAME_LENGTH]


def remote_of(cwd: str) -> str | None:
    """The address, without any login, of the repository that holds this folder on this machine."""
    checkout = _checkout(cwd)
    return checkout.remote if checkout else None


def _repository_name(remote: str | None) -> str:
    address = re.split(r"[?#]", (remote or "")[:PATH_LENGTH].strip().lower())[0]
    return re.split(r"[/\\:]", address.rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]


def _folder_name(cwd: str) -> str:
    parts = re.split(r"[/\\]", cwd[:PATH_LENGTH].strip().lower().removeprefix("file://"))
    path = "".join(f"/{part}" for part in parts if part not in ("", ".", ".."))
    path = _HOME.sub("/~", _DRIVE.sub("", path))
    if copy := next(filter(None, (pattern.search(path) for pattern in _COPIES)), None):
        path = path[: copy.end(1)]
    if not _NAMELESS.fullmatch(outer := _INNER.sub("", path)):
        path = outer
    if _NAMELESS.fullmatch(path) or path.startswith("/testbed/"):
        return ""
    return path.rpartition("/")[2].removesuffix(".git")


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
