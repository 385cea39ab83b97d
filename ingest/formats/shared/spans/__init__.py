"""Build a run from the spans of a trace, for every source that sends spans."""
