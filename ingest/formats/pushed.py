from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("pushed", "", lambda source: False, lambda source: iter(()))
