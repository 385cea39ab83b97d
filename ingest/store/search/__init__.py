"""The search index in the database: `entries` keeps it, and `lookup` asks it.

A search goes through `ranking`, `candidates` and `checking`, in that order.
"""
