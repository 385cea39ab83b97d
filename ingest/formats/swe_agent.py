from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("swe-agent", "", lambda source: False, lambda source: iter(()))
