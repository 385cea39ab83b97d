"""The parts of `repeated-ask`: what a person typed, and which prompts ask the same."""
