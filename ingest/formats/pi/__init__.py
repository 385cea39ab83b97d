"""The pi coding agent. Its tools all have common names."""

from collections.abc import Iterator

from ingest.formats.shared.source import Source, UsualFolder, place


def _folders() -> Iterator[UsualFolder]:
    yield UsualFolder(place("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions", ("*.jsonl",))


SOURCE = Source(__name__, "pi", "pi", version=1, folders=_folders, logins=("auth.json",))
