"""The search index in the database: `entries` keeps it, and `lookup` asks it.

A search goes through `ranking`, `candidates` and `checking`, in that order.

The database indexes the entries' terms: SQLite in a contentless FTS5 table, and PostgreSQL in a GIN index.
Neither splits or stems the text itself, so both give the same runs. New entries wait until there are many,
so a followed log, whose last entry is replaced every second, hardly touches the index.
"""
