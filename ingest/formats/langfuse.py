from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("langfuse", "", lambda source: False, lambda source: iter(()))
