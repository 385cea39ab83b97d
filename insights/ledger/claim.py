"""What a finding asks the ledger to charge it."""

from msgspec import Struct


class Claim(Struct, frozen=True, omit_defaults=True):
    """What a finding says was avoidable. The ledger prices it, and gives each paid token one owner."""

    steps: tuple[int, ...] = ()  # charged both their share of a model call and their carry
    shares: tuple[int, ...] = ()  # the share alone: the result was needed all the same
    carry: tuple[tuple[int, int], ...] = ()  # (step, tokens of its result that need not have been carried)
    output: tuple[tuple[int, int], ...] = ()  # (step, tokens that need not have been written)
    rebuilt: tuple[tuple[int, int], ...] = ()  # (index of a model call, cached tokens that it paid for again)
    calls: tuple[int, ...] = ()  # indexes of model calls that left no step, such as an empty reply
