"""The profile of a run's spend, and the claims that findings make on it.

`entries` lists what the log shows, `sizing` gives that its billed sizes, and `profile` prices the segments
that result. `ledger` then labels some of those dollars as waste.
"""
