"""The inbox's recurring errors, in a file that analysis writes and the hook reads."""

import json
import os

from insights.live.guard import state
from insights.live.guard.window import Call

# By the fingerprint of a failure and the key of a project: the program that refuses, if it matters which,
# and what to tell the agent.
KnownErrors = dict[str, dict[str, tuple[str, str]]]

_FILE = "known-errors.json"
_SHORT = 600  # characters. Where the outcome is unknown, a longer result did more than complain


def save(guard_folder: str, known: KnownErrors) -> None:
    if known or os.path.exists(os.path.join(guard_folder, _FILE)):
        state.write(guard_folder, _FILE, json.dumps(known).encode())


def way_out(guard_folder: str, calls: list[Call], cwd: str) -> str | None:
    """Give what worked before, if the latest call is the first of its window to fail in a known way."""
    call = calls[-1]
    if not call.result or (call.outcome != "error" and len(call.result) > _SHORT):
        return None
    if not (known := _load(guard_folder)):
        return None
    from insights.timeline.failures import failure_of

    failure = failure_of(call.result, call.text("file_path", "absolute_path", "path"), cwd)
    if not failure or failure.fingerprint not in known or any(c.told == failure.fingerprint for c in calls):
        return None
    from ingest.trace.addresses import may_be_same
    from ingest.trace.projects import clue_in

    by_project, address = known[failure.fingerprint], clue_in(cwd).address
    keys = (key for key in (address, *by_project) if key in by_project and may_be_same(key, address))
    program, advice = next((by_project[key] for key in keys), ("", ""))
    if not advice or program not in (call.text("command") or call.tool):
        return None
    from ingest.redact import redact_text

    call.told = failure.fingerprint
    return redact_text(advice)  # older rules may have written the file


def _load(guard_folder: str) -> KnownErrors:
    try:
        with open(os.path.join(guard_folder, _FILE), "rb") as file:
            known: KnownErrors = json.load(file)
    except (OSError, ValueError):  # loops are still worth finding
        return {}
    return known
