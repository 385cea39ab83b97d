"""Claude Code's status line. Like the hook, it leaves out what is slow to load, such as `typing`."""
