"""The guard: the loop detectors, applied to an agent's calls as they happen.

An agent starts the hook twice for every call. So `hook`, and all that it imports at the top, leaves out what
is slow to load, `typing` and `pathlib` included. `rules` is loaded only when `suspicion` sees a need.
"""
