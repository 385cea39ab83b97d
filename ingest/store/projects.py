"""Find stored projects by what a person types."""

from django.db.models import QuerySet

from ingest.models import Project


def named(text: str) -> QuerySet[Project]:
    """Find the projects that a name means. A short name that several repositories share means them all.

    Merged and deleted projects are among them.
    """
    if "\0" in text:  # PostgreSQL refuses even to look for it
        return Project.objects.none()
    return Project.objects.filter(name__iexact=text.strip())
