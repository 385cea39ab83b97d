"""What an agent's log says while it is being written: its calls, its context and their prices.

The status line and the hook ask this, and may take less time than the readers and the price list need to
load. So the few rules that they need are stated again here, and tests hold them to the readers' results.
"""
