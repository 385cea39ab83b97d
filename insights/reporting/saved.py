"""What fixes have saved, shared out so that it can be split as spend is."""

from dataclasses import replace

from django.db.models import Min, Q

from insights.fixes.proof import savings
from insights.reporting.filters import Filter

# The dollars, and the usage of the runs that share them evenly.
Saved = list[tuple[float, Q]]


def share_savings(chosen: Filter, total: float) -> Saved:
    """A saving is waste that did not happen, so no one run holds it.

    It goes to the runs of the project and agent that began after their first fix.
    """
    if not total:
        return []
    ever = replace(chosen, since=None, until=None, statuses=())
    fixed = ever.findings().filter(insight__fixed_at__isnull=False)
    firsts = fixed.values_list("insight__project__name", "run__agent").annotate(Min("insight__fixed_at"))
    parts = []
    for project, agent, first in firsts:
        if saved := savings(replace(chosen, project=project, agent=agent)):
            parts.append((saved, Q(run__project__name=project, run__agent=agent, run__started_at__gt=first)))
    # One agent's loss is not set against another's gain in the parts, as it is in the total.
    whole = sum(saved for saved, _ in parts)
    return [(saved * total / whole, runs) for saved, runs in parts]
