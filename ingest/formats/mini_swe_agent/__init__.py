"""mini-swe-agent, whose one tool is a shell."""

from ingest.formats.shared.source import Source

FORMAT_ERROR = "format_error"  # the tool of a step that stands for a malformed reply

SOURCE = Source(__name__, "mini-swe-agent", "mini-swe-agent", version=1)
