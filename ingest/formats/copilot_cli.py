from ingest.formats.source import Format

# PLACEHOLDER
FORMAT = Format("copilot-cli", "", lambda source: False, lambda source: iter(()))
