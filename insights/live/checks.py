"""Check the library's arguments: TypeError for a wrong type, ValueError for a wrong value."""

from collections.abc import Sequence
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, TypeVar

Choice = TypeVar("Choice", bound=StrEnum)


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise wrong_type(name, "a whole number", value)
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}")
    return int(value)


def real(name: str, value: Any) -> float:
    """Check that a value is a number. NaN and infinity count."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise wrong_type(name, "a number", value)
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large") from None


def number(name: str, value: Any, low: float, high: float) -> float:
    checked = real(name, value)
    if not low <= checked <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {checked}")
    return checked


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(name, "True or False", value)
    return value


def string(name: str, value: Any, longest: int) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    if len(value) > longest:
        raise ValueError(f"{name} must have at most {longest:,} characters, not {len(value):,}")
    return value


def choice(name: str, value: Any, options: type[Choice]) -> Choice:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(options)}, not {value[:40]!r}")
    return options(value)


def sequence(name: str, value: Any, longest: int) -> Sequence[Any]:
    """A list, tuple, array or tensor. Text is refused, though Python would iterate over it."""
    is_array = getattr(value, "ndim", 0) > 0
    if isinstance(value, str | bytes | bytearray) or not (is_array or isinstance(value, Sequence)):
        raise wrong_type(name, "a list", value)
    if len(value) > longest:
        raise ValueError(f"{name} must have at most {longest:,} items, not {len(value):,}")
    items: Sequence[Any] = value.tolist() if is_array else value
    return items
