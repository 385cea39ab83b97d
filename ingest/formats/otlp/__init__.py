"""OpenTelemetry traces."""

from ingest.formats.shared import spans
from ingest.formats.shared.source import Source

SOURCE = Source(__name__, "otlp", "OpenTelemetry", version=1 + spans.VERSION)
