from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("claude-code", "", lambda source: False, lambda source: iter(()))
