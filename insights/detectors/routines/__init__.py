"""The parts of `routine`: which steps a script could take over, and which sequences of them recur."""
