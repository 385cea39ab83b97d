"""What each step of a very long run cost, as it is stored. Its page would take seconds to work that out."""

from array import array

import msgspec
import zstandard

from insights.ledger.by_step import ByStep

FEWEST_STEPS = 2000  # to store them. A page prices that many in 60 ms


def pack_steps(summed: ByStep) -> bytes:
    return msgspec.msgpack.encode(summed, enc_hook=lambda floats: zstandard.compress(floats, level=1))


def unpack_steps(data: bytes) -> ByStep | None:
    """Give the costs, or None if they are damaged."""
    try:
        return msgspec.msgpack.decode(
            data, type=ByStep, dec_hook=lambda _, packed: array("d", zstandard.decompress(packed))
        )
    except (msgspec.DecodeError, zstandard.ZstdError, MemoryError):
        return None
