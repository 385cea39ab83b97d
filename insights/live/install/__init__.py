"""Put the hook, the MCP server and the status line into agents' settings, or take them out."""
