"""Bring a Langfuse project's new traces into the store."""

import re

from ingest.imports.feed import Feed
from ingest.models import Cursor, Import
from ingest.models.imports import INTERRUPTED
from ingest.redact import redact_text
from ingest.sources.langfuse import Pull, PullFailed
from ingest.store import key_of
from insights import pipeline


def pull_langfuse(
    host: str, public_key: str, secret_key: str, project: str, since: float | None = None
) -> tuple[int, dict[str, int]]:
    """Store and analyse the traces that came after the last pull, or after `since`.

    Gives the number of new or changed traces, and what was passed over. Raises `PullFailed`.
    """
    place = re.sub(r"^\w+://|[^/]*@|(/api/public)?/*$", "", host.strip()).lower()
    key = key_of(place, public_key.strip())
    if since is None:
        since = Cursor.objects.filter(key=key).values_list("at", flat=True).first() or 0
    name = redact_text(f"Langfuse at {place}, key …{public_key.strip()[-6:]}")
    feed = Feed(Import.Source.LANGFUSE, name, project.lower())
    pull = Pull(host, public_key, secret_key, since)
    changed: set[str] = set()
    error = ""
    try:
        try:
            for page in pull.pages():
                changed |= feed.keep(page)
            Cursor.objects.update_or_create(key=key, defaults={"at": pull.cursor})
        except PullFailed as failure:
            error = redact_text(str(failure))
        pipeline.settle()
    except BaseException:
        error = f"{INTERRUPTED}: pull again to fetch the rest"
        pipeline.settle_soon()
        raise
    finally:
        feed.account(pull.notes, error)
    if error:
        raise PullFailed(error)
    return len(changed), dict(pull.notes)
