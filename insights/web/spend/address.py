"""Where on the Spend page someone is, as its address says it.

?source=result&part=Bash&command=sed&file=a.rs    a place in the flame graph, to any depth
?by=branch&key=main                               a key, or one of its rows
&into=runs, &run=17                               divided into runs, or one run's into steps
"""

from dataclasses import dataclass, replace
from datetime import date

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest
from django.utils.http import urlencode

from insights.accounts.access import viewer_of
from insights.ledger.profile import Payment
from insights.ledger.segments import Source
from insights.queries.form import Day, Name, Refusal, match
from insights.queries.spend import OF_RESULT, Key, keys_for
from insights.queries.spend_places import Place
from insights.web.templatetags.wheelspin import carried

_LONGEST_ID = 18  # digits that fit a database's integer


@dataclass(frozen=True)
class Address:
    filters: str = ""  # the query of the filter bar
    by: Key = Key.SOURCE
    key: str | None = None  # "" is the row with no key
    zoom: Place = Place()  # noqa: RUF009
    into_runs: bool = False
    run: int | None = None

    @property
    def place(self) -> Place | None:
        """Give the segments that it means. None where it means model calls, which have no steps to list."""
        if self.by in OF_RESULT and self.key:
            return Place(Source.RESULT, **{OF_RESULT[self.by]: self.key})
        return self.zoom if self.by is Key.SOURCE else None

    @property
    def is_zoomed(self) -> bool:
        return self.key is not None or self.zoom.source is not None

    def top(self, by: Key | None = None) -> "Address":
        return Address(self.filters, by or self.by)

    def at(self, zoom: Place) -> "Address":
        return Address(self.filters, zoom=zoom)

    def of_row(self, key: str | None) -> "Address":
        return replace(self.top(), key=key or "")

    @property
    def url(self) -> str:
        names = self.zoom.columns if self.key is None else {"key": self.key}
        own = {
            "by": None if self.by is Key.SOURCE else self.by,
            **{name: _escaped(value) for name, value in names.items()},
            "into": "runs" if self.into_runs else None,
            "run": self.run,
        }
        query = urlencode({name: value for name, value in own.items() if value is not None})
        return f"/spend/?{'&'.join(filter(None, [self.filters, query]))}".removesuffix("?")


def read(request: HttpRequest, errors: list[str]) -> Address:
    """Read an address as far as it makes sense. What does not is explained in `errors`."""
    address = Address(carried(request).removeprefix("?"))
    try:
        if typed := _name(request, "by"):
            address = address.top(Key(match("key", typed, Key)))
        if address.by not in keys_for(viewer_of(request)):
            raise PermissionDenied("Figures by person are only for those who may see people.")
        if address.by is Key.SOURCE:
            address = address.at(_zoom(request))
        elif (key := _name(request, "key")) is not None:
            address = replace(address, key=_row_key(address.by, key))
        if address.is_zoomed:
            address = replace(address, into_runs=request.GET.get("into") == "runs")
        if address.is_zoomed and address.place and (run := _name(request, "run")):
            if not run.isdecimal() or len(run) > _LONGEST_ID:
                raise Refusal.NOT_AN_OPTION.error("run", run)
            address = replace(address, run=int(run))
    except ValidationError as error:
        errors += error.messages
    return address


def _zoom(request: HttpRequest) -> Place:
    if not (source := _name(request, "source") or _name(request, "key")):
        return Place()
    source, part = match("source", source, Source), _name(request, "part")
    if part is None:
        return Place(source)
    command, file = _name(request, "command"), _name(request, "file")
    if file is None:
        return Place(source, part, command or None)
    return Place(source, part, command or "", file)


def _row_key(by: Key, key: str) -> str:
    if by is Key.PAYMENT:
        return match("payment", key, Payment)
    if by is Key.DAY and key:
        day: date = Day("day").clean(key)
        return day.isoformat()
    return key


# The filter bar drops empty parameters, so the lack of a name is written "-", and the name "-" is "--".
def _escaped(name: str) -> str:
    return name if name.strip("-") else f"{name}-"


def _name(request: HttpRequest, parameter: str) -> str | None:
    if not Name(parameter).clean(typed := request.GET.get(parameter, "")):
        return None
    return typed if typed.strip("-") else typed[:-1]
