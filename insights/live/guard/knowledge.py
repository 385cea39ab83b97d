"""What is known of the project that an agent works in: its tuning, and the ways out of its errors.

Recognising the project, and reading what is known of all projects, takes longer than an ordinary call may.
So the outcome is kept with the session's state, until one of the files that it came from changes.
"""

import json
import os
import time

from insights.live.guard.protocol import Json, text
from insights.live.guard.state import State
from insights.live.guard.tuning import DEFAULTS, Tuning

FOLDER = "knowledge"  # it has a file for each server that was pushed to, and the local store's
LOCAL = f"{FOLDER}/local.json"
OLD = "known-errors.json"  # in which release 0.1.0 kept the local store's errors
# Seconds. A token that is revoked is found out only by a push, and this machine may never push again.
LIFETIME = 30 * 24 * 3600

# By the fingerprint of a failure: the program that refuses, if it matters which, the call that worked, and
# any calls that had to come before that.
WaysOut = dict[str, list[str]]


class Known:
    def __init__(self, tuning: Tuning, ways_out: WaysOut) -> None:
        self.tuning = tuning
        self.ways_out = ways_out


def of_project(guard_folder: str, agent: str, payload: Json) -> Known:
    """Give what is known of the project that an event comes from."""
    if not (found := sources(guard_folder)):
        return Known(DEFAULTS, {})
    session, cwd = State(guard_folder, json.dumps([agent, text(payload, "session_id")])), text(payload, "cwd")
    # Not their times, since a copy is touched whenever its server confirms it.
    stamp = repr([(name, status.st_ino, status.st_size) for name, status in found.items()])
    if isinstance(kept := session.project(cwd), dict) and kept.get("stamp") == stamp:
        return Known(Tuning(**kept["tuning"]), kept["ways_out"])
    from insights.live.guard import lookup

    known = lookup.in_folder(cwd, lookup.read(guard_folder, found))
    session.keep_project(cwd, {"stamp": stamp, "tuning": vars(known.tuning), "ways_out": known.ways_out})
    return known


def sources(guard_folder: str) -> dict[str, os.stat_result]:
    """List the files of knowledge by precedence: the servers' copies, the latest first, then the store's."""
    try:
        names = [f"{FOLDER}/{name}" for name in os.listdir(os.path.join(guard_folder, FOLDER))]
    except OSError:
        names = []
    copies = _statuses(guard_folder, [name for name in names if name.endswith(".json") and name != LOCAL])
    fresh = [(name, status) for name, status in copies.items() if status.st_mtime > time.time() - LIFETIME]
    return dict(sorted(fresh, key=lambda each: -each[1].st_mtime)) | _statuses(guard_folder, [LOCAL, OLD])


def _statuses(guard_folder: str, names: list[str]) -> dict[str, os.stat_result]:
    found = {}
    for name in names:
        try:
            found[name] = os.stat(os.path.join(guard_folder, name))
        except OSError:
            continue
    return found
