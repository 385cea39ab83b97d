from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("lookalikes", "", lambda source: False, lambda source: iter(()))
