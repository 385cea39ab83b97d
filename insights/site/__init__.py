"""Django's settings, the URLs and the entry points."""
