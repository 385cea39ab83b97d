"""Files that were imported with a trace and say more about it, such as a benchmark's grades."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from ingest.formats.benchmarks import grade
from ingest.formats.source import Source
from ingest.formats.values import dig, mapping

# A report lies at most as high as the folder from which the harness was started.
_REPORT_LEVELS = 4
# The first list in a report decides, should two hold one instance.
_VERDICTS = (("resolved_ids", True), ("unresolved_ids", False), ("empty_patch_ids", False))


def folders(source: Source) -> Iterator[Path]:
    """The file's folder and those above it, no further than the top of what was imported."""
    name = PurePosixPath(source.name)
    for real, named in zip((source.path, *source.path.parents), (name, *name.parents), strict=False):
        if not named.name or real.name != named.name:
            return
        yield real.parent


def document(path: Path) -> dict[str, Any]:
    """The object in a file. Empty if there is none: the file is imported too, and its fault is told then."""
    try:
        head = Source(path).head if path.is_file() and not path.is_symlink() else []
    except (OSError, ValueError):
        return {}
    return mapping(head[0]) if head else {}


def _is_report(path: Path) -> bool:
    """Judged by its opening, since the folder may hold thousands of trajectories."""
    if path.name.endswith(".traj.json") or not path.is_file():
        return False
    try:
        opening = Source(path).magic.replace(b"\0", b"")
    except OSError:
        return False
    return b'"total_instances"' in opening or b'resolved_ids"' in opening


@lru_cache(maxsize=64)
def _verdicts(folder: Path, changed_at: int) -> dict[str, set[bool]]:
    """What the SWE-bench reports in a folder say of each instance. `changed_at` only dates the cache."""
    found: dict[str, set[bool]] = {}
    for path in filter(_is_report, [*folder.glob("*.json"), *folder.glob("sb-cli-reports/*.json")]):
        report = document(path)
        verdicts = {
            str(instance): passed
            for name, passed in reversed(_VERDICTS)
            if isinstance(report.get(name), list)
            for instance in report[name]
        }
        for instance, passed in verdicts.items():
            found.setdefault(instance, set()).add(passed)
    return found


def reported_grade(source: Source, instance: str | None) -> bool | None:
    """The grade in the nearest SWE-bench report. Reports that disagree belong to different attempts."""
    if not instance or PurePosixPath(instance).name != instance:
        return None
    for folder in islice(folders(source), _REPORT_LEVELS):
        home = folder if folder.name == instance else folder / "logs" / instance
        own = document(home / "report.json")
        if (passed := grade(own.get("resolved", dig(own, instance, "resolved")))) is not None:
            return passed
        if verdicts := _verdicts(folder, folder.stat().st_mtime_ns).get(instance):
            return next(iter(verdicts)) if len(verdicts) == 1 else None
    return None


def trial_result(source: Source) -> dict[str, Any]:
    """The `result.json` of the Harbor trial whose `agent` folder holds this file."""
    above = list(islice(folders(source), 2))
    result = document(above[1] / "result.json") if len(above) == 2 else {}
    return result if "trial_name" in result else {}
