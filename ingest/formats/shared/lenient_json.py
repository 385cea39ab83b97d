"""Decode JSON as agents write it."""

import json
import math
import re
from typing import Any

import msgspec

# An escaped backslash and a whole pair are matched first, so that only half an emoji lands in the group.
_HALF_EMOJI = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_MOST_DIGITS = 640  # that Python always converts
LENIENT = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: None,
    parse_int=lambda digits: int(digits) if len(digits) <= _MOST_DIGITS else digits,
    parse_float=lambda digits: float(digits) if math.isfinite(float(digits)) else digits,
)


def whole_emoji(text: str) -> str:
    return _HALF_EMOJI.sub(lambda match: "\\ufffd" if match[1] else match[0], text)


def decode(text: str) -> Any:
    """Decode one value. Agents also write half an emoji, NaN, huge numbers and bare control characters.

    Raises ValueError, also for a value nested too deeply to read.
    """
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            return LENIENT.decode(whole_emoji(text))
    except RecursionError:
        raise ValueError("nested too deeply") from None
