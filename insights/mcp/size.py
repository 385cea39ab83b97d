"""Estimate tokens from above, whatever the text and the model.

The ledger's estimate aims at the usual text, and would let base64 or rare scripts overrun a limit.
"""

import re

# Two of the commoner small letters count as a token, with a space before them, and so does every other byte.
_TOKEN = rb"(?s: ?[a-il-pr-uy]{1,2}|.)"
_LONGEST_TOKEN = 3  # characters


def size(text: str) -> int:
    return len(re.findall(_TOKEN, text.encode()))


def start_of(text: str, most: int, skipping: int = 0) -> str:
    """Give as much of a text as `most` tokens hold, after skipping some characters."""
    data = text[skipping : skipping + most * _LONGEST_TOKEN].encode()
    fitting = re.findall(b"^%b{0,%d}" % (_TOKEN, most), data)[0]
    return str(fitting, errors="ignore")  # it may end inside a character
