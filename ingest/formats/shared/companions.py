"""Files that were imported with a trace and say more about it, such as a benchmark's grades."""

import glob
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from ingest.formats.shared.benchmarks import grade
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, mapping
from ingest.trace.limits import Unreadable

# A report lies at most as high as the folder from which the harness was started.
_REPORT_LEVELS = 4
_VERDICTS = (("unresolved_ids", False), ("empty_patch_ids", False), ("resolved_ids", True))
# An instance id comes from the trace and becomes part of a path.
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,200}")


def folders(file: TraceFile) -> Iterator[Path]:
    """The file's folder and those above it, no further than the top of what was imported."""
    name = PurePosixPath(file.name)
    for real, named in zip((file.path, *file.path.parents), (name, *name.parents), strict=False):
        if not named.name or real.name != named.name:
            return
        yield real.parent


def document(path: Path) -> dict[str, Any]:
    """The object in a file. Empty if there is none: the file is imported too, and its fault is told then."""
    try:
        head = TraceFile(path).head if path.is_file() and not path.is_symlink() else []
    except (OSError, ValueError, Unreadable):
        return {}
    return mapping(head[0]) if head else {}


def _is_report(path: Path) -> bool:
    """Tell a grading report by its opening, since the folder may hold thousands of trajectories."""
    if path.name.endswith(".traj.json") or not path.is_file():
        return False
    try:
        opening = TraceFile(path).magic.replace(b"\0", b"")
    except OSError:
        return False
    return b'"total_instances"' in opening or b'resolved_ids"' in opening


@lru_cache(maxsize=64)
def _reports(folder: Path, changed_at: int) -> dict[str, dict[str, bool]]:
    """The grades in each SWE-bench report of a folder, by its name. `changed_at` only dates the cache."""
    paths = filter(_is_report, [*folder.glob("*.json"), *folder.glob("sb-cli-reports/*.json")])
    return {path.stem: _grades(document(path)) for path in paths}


def _grades(report: dict[str, Any]) -> dict[str, bool]:
    lists = ((report.get(name), passed) for name, passed in _VERDICTS)
    return {str(instance): passed for ids, passed in lists if isinstance(ids, list) for instance in ids}


def _has_rival(folder: Path, trace: Path, instance: str) -> bool:
    """Whether the folder holds another attempt at this instance, at the same depth."""
    parts = trace.relative_to(folder).parts
    pattern = "/".join(glob.escape(part) if instance in part else "*" for part in parts)
    return instance in parts[-1] and len(list(islice(folder.glob(pattern), 2))) > 1


def reported_grade(file: TraceFile, instance: str | None) -> bool | None:
    """The grade in the nearest SWE-bench report that cannot be about another attempt."""
    if not instance or not _PLAIN_NAME.fullmatch(instance):
        return None
    for folder in islice(folders(file), _REPORT_LEVELS):
        own = document((folder if folder.name == instance else folder / "logs" / instance) / "report.json")
        found = {"": grade(own.get("resolved", dig(own, instance, "resolved")))}
        for name, grades in _reports(folder, folder.stat().st_mtime_ns).items():
            found[name] = grades.get(instance)
        found = {name: passed for name, passed in found.items() if passed is not None}
        if found and _has_rival(folder, file.path, instance):
            # A report is named <model>.<run>, and a run's folder is usually named after the run.
            below = file.path.relative_to(folder).parts
            found = {name: passed for name, passed in found.items() if name.rpartition(".")[2] in below}
        if verdicts := set(found.values()):
            return verdicts.pop() if len(verdicts) == 1 else None
    return None
