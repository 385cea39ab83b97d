from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("codex", "", lambda source: False, lambda source: iter(()))
