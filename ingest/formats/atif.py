from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("atif", "", lambda source: False, lambda source: iter(()))
