"""What is known of the project that an agent works in: its tuning, and the ways out of its errors.

Recognising the project, and reading what is known of all projects, takes longer than an ordinary call may.
So the outcome is kept for each folder, until its checkout or one of the files of knowledge changes.
"""

import os
import time

from insights.live.guard.state import State
from insights.live.guard.tuning import DEFAULTS, Tuning

FOLDER = "knowledge"  # it has a file for each server that was pushed to, and the local store's
LOCAL = f"{FOLDER}/local.json"
OLD = "known-errors.json"  # in which release 0.1.0 kept the local store's errors
# Seconds. A token that is revoked is found out only by a push, and this machine may never push again.
LIFETIME = 30 * 24 * 3600
_PATH_LENGTH = 4096  # the longest that Linux allows

# By the fingerprint of a failure: the program that refuses, if it matters which, the call that worked, and
# any calls that had to come before that.
WaysOut = dict[str, list[str]]


class Known:
    def __init__(self, tuning: Tuning, ways_out: WaysOut) -> None:
        self.tuning = tuning
        self.ways_out = ways_out


def of_project(guard_folder: str, cwd: str) -> Known:
    """Give what is known of the project that a folder belongs to."""
    if not (found := sources(guard_folder)):
        return Known(DEFAULTS, {})
    # Not their times, since a copy is touched whenever its server confirms it.
    files = [(name, status.st_ino, status.st_size) for name, status in found.items()]
    state, stamp = State(guard_folder, cwd), f"{files} {_stamp_of_checkout(cwd)}"
    if isinstance(kept := state.project(), dict) and kept.get("stamp") == stamp:
        return Known(Tuning(**kept["tuning"]), kept["ways_out"])
    from insights.live.guard import lookup

    known = lookup.in_folder(cwd, lookup.read(guard_folder, found))
    state.keep_project({"stamp": stamp, "tuning": vars(known.tuning), "ways_out": known.ways_out})
    return known


def sources(guard_folder: str) -> dict[str, os.stat_result]:
    """List the files of knowledge by precedence: the servers' copies, and then the store's."""
    return pushed(guard_folder) | _statuses(guard_folder, [LOCAL, OLD])


def pushed(guard_folder: str) -> dict[str, os.stat_result]:
    """List the servers' copies that are still good, the latest first."""
    try:
        names = [f"{FOLDER}/{name}" for name in os.listdir(os.path.join(guard_folder, FOLDER))]
    except OSError:
        return {}
    copies = _statuses(guard_folder, [name for name in names if name.endswith(".json") and name != LOCAL])
    fresh = [(name, status) for name, status in copies.items() if status.st_mtime > time.time() - LIFETIME]
    return dict(sorted(fresh, key=lambda each: -each[1].st_mtime))


def _stamp_of_checkout(cwd: str) -> int:
    """Give the time of the file that names the nearest checkout's remote or, in a worktree, leads to it."""
    folder, below = cwd[:_PATH_LENGTH], ""
    while folder != below:
        for status in _statuses(folder, [".git/config", ".git"]).values():
            return status.st_mtime_ns
        folder, below = os.path.dirname(folder), folder
    return 0


def _statuses(folder: str, names: list[str]) -> dict[str, os.stat_result]:
    found = {}
    for name in names:
        try:
            found[name] = os.stat(os.path.join(folder, name))
        except (OSError, ValueError):
            continue
    return found
