"""OpenCode."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import Source, UsualFolder, place


def _folders() -> Iterator[UsualFolder]:
    home = place("XDG_DATA_HOME", "~/.local/share") / "opencode"
    # Beside its database lie its login, and copies of whole repositories.
    yield UsualFolder(home, ("opencode*.db",), shallow=True)
    yield UsualFolder(home / "storage/session")
    # OpenCode takes a relative name from its data folder, and does not expand `~`.
    if (named := os.environ.get("OPENCODE_DB")) and named != ":memory:":
        database = Path(os.path.normpath(home / named))
        if database.name:
            yield UsualFolder(database.parent, (glob.escape(database.name),), shallow=True)


SOURCE = Source(
    __name__,
    "opencode",
    "OpenCode",
    version=2,
    tools=ToolNames(plan="todoread", ask="question"),
    folders=_folders,
    logins=("auth.json", "mcp-auth.json"),
    side_paths={
        r"storage/(?:(?:message|part)/[^/]+|session_diff|todo)/(?:msg|prt|ses)[_-][^/]+\.json": (
            "a fragment of an OpenCode session, which is read through its file in storage/session"
        )
    },
)
