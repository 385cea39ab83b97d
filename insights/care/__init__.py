"""Care of the data: retention, deletion, backup and restore."""
