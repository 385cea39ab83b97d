"""The child of `serve` that follows folders."""

from collections.abc import Sequence

from ingest.jobs.processes import become_child
from ingest.sources.folders import Folder


def sync_embedded(folders: Sequence[Folder]) -> None:
    become_child()
    from insights.worker.syncing import sync

    sync(folders)
