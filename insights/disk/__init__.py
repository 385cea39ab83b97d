"""Wheelspin's own data folder, and files that are written whole or not at all."""
