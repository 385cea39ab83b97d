"""A Harbor trial: its trajectory, and the `result.json` that grades it later and may arrive apart from it."""

import re
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct

from ingest.formats.atif import SOURCE
from ingest.formats.shared.benchmarks import grade, repository_of
from ingest.formats.shared.companions import document, folders
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, string
from ingest.trace import Piece, Run

# A trial's folder bears its name: the task's, and seven random characters.
_TRIAL = re.compile(r"(?:^|/)([^/]+__[A-Za-z0-9]{7})/agent/trajectory\.json\Z")


class Trial(Struct, omit_defaults=True):
    """All that is kept of a result, most of which is settings."""

    repository: str | None = None
    service: str | None = None
    exit_status: str | None = None
    passed: bool | None = None

    def describe(self, run: Run) -> Run:
        known = {name: value for name, value in msgspec.structs.asdict(self).items() if value is not None}
        return msgspec.structs.replace(run, **known)


def is_result(record: Any) -> bool:
    return bool(string(dig(record, "trial_name"))) and "task_name" in record and "verifier_result" in record


def _trial(result: dict[str, Any]) -> Trial:
    return Trial(
        repository_of(result.get("task_name")),
        string(result.get("source")),
        string(dig(result, "exception_info", "exception_type")),
        grade(dig(result, "verifier_result", "rewards", "reward")),
    )


def trial_beside(file: TraceFile) -> Trial:
    """What is known of the trial whose `agent` folder holds this file, if its result is on disk."""
    above = list(islice(folders(file), 2))
    result = document(above[1] / "result.json") if len(above) == 2 else {}
    is_own = PurePosixPath(file.name).parent.name == "agent" and is_result(result)
    return _trial(result) if is_own else Trial()


def is_native_log(path: Path, root: Path) -> bool:
    """Whether the agent itself left this file beside a trajectory under `root`, which tells the same run."""
    if "agent" not in path.parts or path.name.startswith("trajectory"):
        return False
    homes = (folder for folder in path.parents if folder.name == "agent" and "__" in folder.parent.name)
    if not any(home.is_relative_to(root) and (home / "trajectory.json").is_file() for home in homes):
        return False
    return path.suffix != ".json" or "schema_version" not in document(path)


def result_piece(result: dict[str, Any]) -> Piece:
    return Piece(SOURCE.name, result["trial_name"], "result", msgspec.to_builtins(_trial(result)))


def awaiting_result(run: Run, file: TraceFile) -> Run | Piece:
    """A trial's own run becomes a piece, so that its result can join it in any order."""
    trial = _TRIAL.search(file.name)
    return Piece(SOURCE.name, trial[1], "run", msgspec.to_builtins(run), len(run.steps)) if trial else run


def assemble(trial_name: str, pieces: list[Piece]) -> Run | None:
    parts = {piece.key: piece.data for piece in pieces}
    if "run" not in parts:
        return None
    return msgspec.convert(parts.get("result", {}), Trial).describe(msgspec.convert(parts["run"], Run))
