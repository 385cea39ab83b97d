"""The search index in the database: `entries` keeps it, and `lookup` asks it."""
