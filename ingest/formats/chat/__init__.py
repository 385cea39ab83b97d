"""Any agent whose log is a list of chat messages, also in tau-bench results and request logs."""

from ingest.formats.shared.source import Source

SOURCE = Source(__name__, "chat", "Chat messages", version=2)
