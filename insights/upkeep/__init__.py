"""Look after the store: opening it, retention, deletion, backup and restore."""
