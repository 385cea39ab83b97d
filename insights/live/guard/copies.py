"""The knowledge of a store, as its server sends it and as it is kept on disk for the hook."""

import os
import re
from hashlib import sha256
from pathlib import Path
from typing import Annotated, TypedDict

import msgspec
from msgspec import Meta

from insights.live.guard import state
from insights.live.guard.knowledge import FOLDER

# Of JSON: some thousands of errors, which the hook reads in a few hundredths of a second when they change.
MOST_BYTES = 2_000_000
MOST_ERRORS = 200  # of one project. The hook reads those at every call


class KnownError(TypedDict):
    """`worked` got a run past the failure, after the calls in `first`.

    `program` is the one that refuses, or empty if any may.
    """

    fingerprint: str
    program: str
    worked: str
    first: list[str]


class IgnoreRule(TypedDict):
    """An empty `kind` means all kinds."""

    kind: str
    text: Annotated[str, Meta(pattern=r"\S")]


class ProjectKnowledge(TypedDict):
    """`addresses` are the project's and those of the projects merged into it.

    `thresholds` has, by kind and name, those that are not the default.
    """

    addresses: list[str]
    thresholds: dict[str, dict[str, float]]
    ignore: list[IgnoreRule]
    errors: Annotated[list[KnownError], Meta(max_length=MOST_ERRORS)]


class Knowledge(TypedDict):
    """`left_out` counts the projects and errors for which there was no room."""

    projects: list[ProjectKnowledge]
    left_out: int


def is_tuned(project: ProjectKnowledge) -> bool:
    return bool(project["thresholds"] or project["ignore"])


def name_for(server: str) -> str:
    """Name the file of a server's copy, so that a person can tell whose it is."""
    readable = re.sub(r"[^a-z0-9.]+", "-", server.partition("://")[2].lower())[:60]
    return f"{FOLDER}/{readable}-{sha256(server.encode()).hexdigest()[:8]}.json"


def save(guard_folder: Path, name: str, knowledge: Knowledge) -> None:
    """Replace a file of knowledge. With nothing to tell, there is none, which spares the hook a look-up."""
    path, data = guard_folder / name, msgspec.json.encode(knowledge, order="deterministic")
    if not any(is_tuned(project) or project["errors"] for project in knowledge["projects"]):
        remove(guard_folder, name)
    elif path.exists() and path.read_bytes() == data:
        renew(guard_folder, name)
    else:
        state.write(str(path.parent), path.name, data)
        state.forget_projects(str(guard_folder))


def renew(guard_folder: Path, name: str) -> None:
    """Note that a copy is still true."""
    os.utime(guard_folder / name)


def remove(guard_folder: Path, name: str) -> None:
    if (path := guard_folder / name).exists():
        path.unlink(missing_ok=True)
        state.forget_projects(str(guard_folder))
