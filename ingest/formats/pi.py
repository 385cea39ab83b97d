from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("pi", "", lambda source: False, lambda source: iter(()))
