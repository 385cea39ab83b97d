from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("gemini-cli", "", lambda source: False, lambda source: iter(()))
