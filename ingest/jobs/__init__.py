"""The queue of background work, and the processes that do it."""
