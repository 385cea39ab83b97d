"""Money, dates and users' text, as every page, command and file shows them; and edits to JSON and TOML."""
