"""A made-up team's history, taken through the real readers and detectors."""
