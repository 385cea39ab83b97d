"""Build a run from the spans of a trace, for every source that sends spans."""

# It is added to the version of each of those sources. Raise it when this package gives other runs.
VERSION = 0
