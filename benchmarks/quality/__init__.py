"""How often the detectors are right, beside naive rules. Run `python -m benchmarks.quality --help`."""
