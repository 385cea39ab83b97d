from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("mini-swe-agent", "", lambda source: False, lambda source: iter(()))
