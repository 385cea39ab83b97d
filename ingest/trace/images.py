"""The mark that stands for an image in a step's text. The image itself is never kept."""

import binascii
import io
import re
from string import ascii_lowercase

import xxhash

UNKNOWN_IMAGE = "[image]"  # one whose content the source did not record
MARK = re.compile(r"\[image(?: [a-p]{12}, (?:(?P<width>\d{1,6})x(?P<height>\d{1,6}), )?\d{1,12} bytes)?\]")

_LETTERS = str.maketrans("0123456789abcdef", ascii_lowercase[:16])
_HEADER_CHARACTERS = 1 << 17  # a JPEG states its size after its metadata, which takes 64 kB at most
_FEWEST_CHARACTERS = 32  # less than any image, and more than what a publisher leaves in its place


def image_mark(data: str | None) -> str:
    """Give `[image HASH, 1280x720, 84210 bytes]` for an image in base64, also as a `data:` address."""
    if not data or data.startswith(("http:", "https:", "file:")):
        return UNKNOWN_IMAGE
    encoded = data.partition(",")[2] if data.startswith("data:") else data
    if len(encoded) < _FEWEST_CHARACTERS or not encoded.isascii():
        return UNKNOWN_IMAGE
    name = in_letters(xxhash.xxh3_64_hexdigest(encoded.encode()))
    size = len(encoded.rstrip("=")) * 3 // 4
    return f"[image {name}, {_pixels(encoded)}{size} bytes]"


def in_letters(hexadecimal: str) -> str:
    """Shorten a hash for a mark, in letters alone: whatever compares texts blanks out ids and counters."""
    return hexadecimal[:12].translate(_LETTERS)


def _pixels(encoded: str) -> str:
    import imagesize  # not at the top: it loads an HTTP client, and most logs hold no image

    try:
        header = binascii.a2b_base64(encoded[:_HEADER_CHARACTERS] + "==")
        width, height = imagesize.get(io.BytesIO(header))
    except ValueError:
        return ""
    return f"{width}x{height}, " if width > 0 and height > 0 else ""
