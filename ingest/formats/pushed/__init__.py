"""Another Wheelspin, which sends what it has read with `wheelspin push`."""

from ingest.formats.shared.source import Source

SOURCE = Source(__name__, "pushed", "A push", version=1)
