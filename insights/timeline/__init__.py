"""A run as detectors see it. The hook loads parts of this, so this file imports nothing."""
