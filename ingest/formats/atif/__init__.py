"""ATIF, the Agent Trajectory Interchange Format, and the Harbor trials that hold it."""

from pathlib import Path

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import Source


def _told_elsewhere(path: Path, root: Path) -> str | None:
    from ingest.formats.atif.harbor import is_native_log  # not at the top, for the hook's start-up time

    if is_native_log(path, root):
        return "a working file of a Harbor trial, whose run is in trajectory.json"
    return None


SOURCE = Source(
    __name__,
    "atif",
    "ATIF",
    version=2,
    tools=ToolNames(shell="bash_command"),
    needs_neighbours="agent/",
    told_elsewhere=_told_elsewhere,
)
