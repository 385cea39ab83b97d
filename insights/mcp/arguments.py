"""The arguments of all tools. A name means the same in each tool that takes it."""

from typing import Annotated

from msgspec import Meta, Struct

_Text = Annotated[str, Meta(max_length=1000)]  # as much as the API's filters take
_Count = Annotated[int, Meta(ge=0, le=10**9)]  # and its offsets
_Positive = Annotated[int, Meta(ge=1, le=10**9)]


class Arguments(Struct, frozen=True):
    id: _Text = ""
    query: _Text = ""
    error: Annotated[str, Meta(max_length=1_000_000)] = ""  # which is redacted within a second
    project: _Text = ""
    since: _Text = ""
    until: _Text = ""
    sort: _Text = ""
    kind: _Text = ""
    status: _Text = "open,regressed"
    by: _Text = "source"
    key: _Text = ""
    step: _Count | None = None
    page: _Positive = 1
    offset: _Count = 0
    limit: _Positive = 50

    def rows(self, most: int) -> dict[str, int]:
        """Give the parameters for a page of a list, of which no more than `most` rows could fit."""
        return {"offset": self.offset, "limit": min(self.limit, most)}


NUMBERS = ("step", "page", "offset", "limit")
