"""What a run's findings cost, with no token charged twice."""
