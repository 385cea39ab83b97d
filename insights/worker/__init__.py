"""Background work: the Celery task, the schedule and folder sync."""
