"""Findings out. Importing this package loads nothing, so the agent hook starts quickly."""
