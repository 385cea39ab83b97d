"""The `wheelspin` command."""
