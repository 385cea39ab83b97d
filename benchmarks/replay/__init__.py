"""How well replay predicts what real runs cost. Run `python -m benchmarks.replay --help`."""
