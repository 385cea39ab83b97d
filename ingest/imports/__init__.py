"""Take files, uploads and feeds into the store, and keep an account of each."""
