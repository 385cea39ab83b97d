"""Group unit vectors by average similarity, without comparing all pairs."""

import heapq

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
# One row for each band of a locality-sensitive hash, one column for each vector. A key's upper 32 bits name
# its bucket and the rest order it there, so sorting a band puts likely matches side by side.
Bands = NDArray[np.uint64]

# Every pair in a bucket would be quadratic. Its next few members are enough to tie the bucket together.
NEIGHBOURS = 2
# A group forms along its members' best matches, and this bounds the work in a very large one.
BEST_MATCHES = 8
PAIRS_AT_ONCE = 512  # their vectors stay in the processor's cache


def cluster(vectors: Vectors, bands: Bands, similarity: float) -> list[int]:
    """Return, for each vector, the lowest index in its group. This overwrites `vectors`.

    Two groups join only while the mean cosine over all their pairs reaches `similarity`, so a chain of
    near neighbours does not become one group. That mean is the dot product of the groups' mean vectors.
    """
    leader = list(range(len(vectors)))
    size = [1] * len(vectors)

    def lead(member: int) -> int:
        while leader[member] != member:
            leader[member] = leader[leader[member]]
            member = leader[member]
        return member

    queue = _matches(vectors, bands, similarity)
    heapq.heapify(queue)
    while queue:
        _, one, other = heapq.heappop(queue)
        first, second = sorted((lead(one), lead(other)))
        if first == second or (mean := float(vectors[first] @ vectors[second])) < similarity:
            continue
        if queue and -mean > queue[0][0]:  # it was queued before its groups grew, and is no longer the best
            heapq.heappush(queue, (-mean, first, second))
            continue
        size[first] += size[second]
        vectors[first] += (vectors[second] - vectors[first]) * (size[second] / size[first])
        leader[second] = first
    return [lead(member) for member in range(len(vectors))]


def _matches(vectors: Vectors, bands: Bands, similarity: float) -> list[tuple[float, int, int]]:
    """Return the candidates that prove similar, each as (negated cosine, index, index)."""
    count = len(vectors)
    codes = []
    for band in bands:
        order = np.argsort(band, kind="stable")
        for gap in range(1, NEIGHBOURS + 1):
            one, other = order[:-gap], order[gap:]
            same_bucket = band[one] >> 32 == band[other] >> 32
            codes.append((np.minimum(one, other) * count + np.maximum(one, other))[same_bucket])
    low, high = np.divmod(distinct(np.concatenate(codes)), count)
    cosine = np.empty(len(low), np.float32)
    for start in range(0, len(low), PAIRS_AT_ONCE):
        batch = slice(start, start + PAIRS_AT_ONCE)
        cosine[batch] = np.einsum("ij,ij->i", vectors[low[batch]], vectors[high[batch]])
    close = np.flatnonzero(cosine >= similarity)
    close = close[np.lexsort((-cosine[close], high[close]))]
    rank = np.arange(len(close)) - np.searchsorted(high[close], high[close])
    best = close[rank < BEST_MATCHES]
    return list(zip((-cosine[best]).tolist(), low[best].tolist(), high[best].tolist(), strict=True))


def distinct(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sort the values and drop repeats. `np.unique` hashes integers, which is several times slower."""
    values.sort()
    return values.compress(np.diff(values, prepend=-1) != 0)
