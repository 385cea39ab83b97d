"""The runs that a period leaves out, since they have no times."""

from insights.accounts.access import Viewer
from insights.queries.filters import Filter
from insights.queries.runs import count_undated


def count_left_out(chosen: Filter, viewer: Viewer) -> int:
    if not chosen.dated:
        return 0
    return chosen.once_for_it("undated runs", lambda: count_undated(chosen, viewer))
