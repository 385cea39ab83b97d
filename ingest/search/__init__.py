"""What search makes of a run's text and of a query. `ingest.store.search` keeps the index."""
