"""What can be known of a script from its text alone."""

from typing import Any

from msgspec import Struct

SPREAD = "..."  # the key of what is spread into an object, where its fields are not known
ALL_TOOLS = "ALL_TOOLS"  # the descriptions of all tools, which a script can search


class Unknown(Struct, frozen=True):
    """A value that only running the script would tell."""

    calls: frozenset[int] = frozenset()  # those whose results it was made from


class Returned(Struct, frozen=True):
    """A call's result, or one field of it."""

    call: int
    field: str = ""


class Json(Struct, frozen=True):
    """A list or an object as JSON text. Some of its values are not known."""

    value: Any


Part = str | Unknown | Returned | Json


class Text(Struct, frozen=True):
    """A string of which some parts are not known."""

    parts: tuple[Part, ...]


class Call(Struct):
    tool: str
    arguments: Any  # None if nothing is known of them
    exact: bool  # all of the arguments are known
    certain: bool  # it is made just once, unless the script fails before it

    @property
    def fields(self) -> dict[str, Any]:
        """Give the arguments as an object. Bare text, such as a patch, is its `input`."""
        if isinstance(self.arguments, dict):
            return self.arguments
        return {} if self.arguments is None else {"input": self.arguments}


class Print(Struct):
    """One block of the script's output."""

    parts: tuple[Part, ...]
    calls: frozenset[int]  # those whose results it shows
    certain: bool  # it is printed just once, and not any number of times


class Script(Struct):
    calls: list[Call] = []
    prints: list[Print] = []
    followed: bool = True  # it parsed, and was followed to its end
    concurrent: bool = False  # a call may have begun before the one before it ended

    @property
    def is_plain(self) -> bool:
        """Tell whether the text alone says which calls are made, and with what."""
        return self.followed and all(call.exact and call.certain for call in self.calls)
