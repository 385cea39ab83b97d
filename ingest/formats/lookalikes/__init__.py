"""Sources that are not supported. Their files are recognised only to say what to send instead."""

from ingest.formats.shared.source import Source

SOURCE = Source(__name__, "lookalikes", "Not supported", version=1)
