"""Mark the error in `inputs.a_year` as fixed when it stopped. The API can only say that it is fixed now."""

from datetime import timedelta

from django.utils import timezone

from benchmarks.speed.inputs import FIXED_DAYS_AGO
from insights.site.startup import open_store


def main():
    open_store()
    from insights import lifecycle
    from insights.models import Insight, Status

    at = timezone.now() - timedelta(days=FIXED_DAYS_AGO)
    for insight in Insight.objects.filter(listed=True, kind="recurring-error", title__contains="rspec"):
        lifecycle.set_status(insight, Status.FIXED, at=at)


if __name__ == "__main__":
    main()
