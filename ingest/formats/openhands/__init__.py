"""OpenHands, classic and SDK."""

from collections.abc import Iterator

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import Source, UsualFolder, place


def _folders() -> Iterator[UsualFolder]:
    home = place("OPENHANDS_PERSISTENCE_DIR", "~/.openhands")
    conversations = place("OPENHANDS_CONVERSATIONS_DIR", str(home / "conversations"))
    yield UsualFolder(conversations, ("base_state.json", "events/*.json"))


SOURCE = Source(
    __name__,
    "openhands",
    "OpenHands",
    version=1,
    tools=ToolNames(
        shell="execute_bash",
        code="execute_ipython_cell run_ipython",
        editor="file_editor",
        plan="task_tracker task_tracking",
    ),
    folders=_folders,
    side_fields={
        ("initial_message", "agent"): "the settings of an OpenHands conversation; the trace is in events/"
    },
    needs_neighbours=r"output[^/]*\Z",
    brings={"base_state.json": "events"},
)
