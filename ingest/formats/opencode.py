from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("opencode", "", lambda source: False, lambda source: iter(()))
