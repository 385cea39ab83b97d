"""Hashes of the bytes that have been read of a file, to tell whether it still begins with them."""

from typing import BinaryIO

import xxhash

BLOCK_BYTES = 256 * 1024  # the latest two are checked at every change, so they are small
BLOCKS_IN_TURN = 16  # of the others, which take a millisecond or two


class Prefix:
    def __init__(self) -> None:
        self.size = 0
        self._blocks: list[int] = []  # the hash of each full one
        self._rest = xxhash.xxh3_64()
        self._turn = 0

    @property
    def is_short(self) -> bool:
        """Whether a check of some of it costs as much as one of all."""
        return len(self._blocks) <= BLOCKS_IN_TURN

    def add(self, data: bytes) -> None:
        left = memoryview(data)
        while len(left) >= (room := BLOCK_BYTES - self.size % BLOCK_BYTES):
            self._rest.update(left[:room])
            self._blocks.append(self._rest.intdigest())
            self._rest.reset()
            self.size, left = self.size + room, left[room:]
        self._rest.update(left)
        self.size += len(left)

    def begins(self, stream: BinaryIO, wholly: bool) -> bool:
        """Tell whether a file begins with these bytes. Unless `wholly`, it looks at their end and some more.

        An edit that changes a length moves the end. Any other is found in its turn.
        """
        count = len(self._blocks)
        numbers = list(range(count))
        if not (wholly or self.is_short):
            numbers = [count - 1, *((self._turn + n) % count for n in range(BLOCKS_IN_TURN))]
            self._turn += BLOCKS_IN_TURN
        if _hash(stream, count, self.size % BLOCK_BYTES) != self._rest.intdigest():
            return False
        return all(_hash(stream, number, BLOCK_BYTES) == self._blocks[number] for number in numbers)


def _hash(stream: BinaryIO, block: int, size: int) -> int:
    stream.seek(block * BLOCK_BYTES)
    return xxhash.xxh3_64_intdigest(stream.read(size))
