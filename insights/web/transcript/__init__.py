"""A stored run as people read it."""
