from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("chat", "", lambda source: False, lambda source: iter(()))
