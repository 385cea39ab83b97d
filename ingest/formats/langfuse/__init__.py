"""Langfuse."""

from ingest.formats.shared.source import Source

SOURCE = Source(__name__, "langfuse", "Langfuse")
