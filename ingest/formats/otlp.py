from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("otlp", "", lambda source: False, lambda source: iter(()))
