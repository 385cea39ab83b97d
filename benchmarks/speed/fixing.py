"""Mark the error in `inputs.a_year` as fixed when it stopped. The API can only say that it is fixed now."""

import os
from datetime import timedelta

from django.utils import timezone

from benchmarks.speed.inputs import FIXED_DAYS_AGO
from insights.upkeep.startup import open_store


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    from insights.models import Insight, Status
    from insights.pipeline import lifecycle

    at = timezone.now() - timedelta(days=FIXED_DAYS_AGO)
    for insight in Insight.objects.filter(listed=True, kind="recurring-error", title__contains="rspec"):
        lifecycle.set_status(insight, Status.FIXED, at=at)


if __name__ == "__main__":
    main()
