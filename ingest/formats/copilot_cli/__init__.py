"""GitHub Copilot CLI."""

from collections.abc import Iterator

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import UUID, Source, UsualFolder, place


def _folders() -> Iterator[UsualFolder]:
    yield UsualFolder(place("COPILOT_HOME", "~/.copilot") / "session-state", ("*.jsonl",))


SOURCE = Source(
    __name__,
    "copilot-cli",
    "Copilot CLI",
    version=1,
    tools=ToolNames(
        stdin="write_bash write_powershell",
        plan="report_intent update_todo",
        poll="read_bash read_powershell read_agent list_bash list_powershell",
    ),
    folders=_folders,
    side_paths={
        rf"session-state/{UUID}/(?!(?i:events)).+(?<!\.jsonl)": (
            "a working file of a Copilot CLI session; events.jsonl is the trace"
        ),
        r"session-store\.db": "Copilot CLI's index; the traces are session-state/*/events.jsonl",
    },
)
