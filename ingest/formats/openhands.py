from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("openhands", "", lambda source: False, lambda source: iter(()))
