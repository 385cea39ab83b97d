"""OpenTelemetry traces."""

from ingest.formats.shared.source import Source

SOURCE = Source(__name__, "otlp", "OpenTelemetry")
