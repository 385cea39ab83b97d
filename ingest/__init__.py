"""Traces in. Knows nothing of insights."""
