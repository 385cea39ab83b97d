"""The child of `serve` that follows folders."""

from collections.abc import Sequence

from ingest.sources.folders import Folder
from insights.site.processes import become_child


def sync_embedded(folders: Sequence[Folder]) -> None:
    become_child()
    from insights.syncing import sync

    sync(folders)
