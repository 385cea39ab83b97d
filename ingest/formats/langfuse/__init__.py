"""Langfuse."""

from ingest.formats.shared import spans
from ingest.formats.shared.source import Source

SOURCE = Source(__name__, "langfuse", "Langfuse", version=1 + spans.VERSION)
