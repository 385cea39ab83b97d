"""How many tokens a text is likely to be. The profile shares billed tokens in these proportions."""

import msgspec

from ingest.trace import Step
from ingest.trace.images import MARK

BYTES_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
IMAGE_TOKENS = 1600  # providers scale a large image down to about this, and most images are large

Sizes = tuple[int, int | None]


def tokens_in(text: str) -> int:
    """Estimate a text's tokens, with those of the images that its marks stand for."""
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    images = 0
    for mark in MARK.finditer(text) if "[image" in text else ():
        size -= len(mark[0])
        pixels = int(mark["width"] or 0) * int(mark["height"] or 0)
        images += min(-(-pixels // PIXELS_PER_TOKEN), IMAGE_TOKENS) or IMAGE_TOKENS
    return -(-size // BYTES_PER_TOKEN) + images


def sizes_of(step: Step) -> Sizes:
    """Estimate the tokens of a step's words or arguments, and of its result, if that was recorded."""
    result = None if step.result is None else tokens_in(step.result)
    if step.arguments is None:
        return tokens_in(step.text), result
    return -(-len(msgspec.json.encode(step.arguments)) // BYTES_PER_TOKEN), result
