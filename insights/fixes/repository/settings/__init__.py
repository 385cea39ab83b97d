"""Keys in the repository's settings files for its agents."""
