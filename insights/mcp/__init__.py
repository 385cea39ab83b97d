"""The MCP server. Its tools read the REST API, of a team server or of the local store, and answer in text."""
