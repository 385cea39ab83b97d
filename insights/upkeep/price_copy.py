"""A copy of the downloaded price list in the data folder, for commands that do not open the store.

The file is the version of genai-prices that was installed at the download, on one line, and then the list.
"""

from pathlib import Path

from ingest.models import DownloadedList
from ingest.store import writing
from ingest.store.database import unpack
from ingest.store.prices import keep_download
from insights.disk.home import data_folder
from insights.disk.staging import staged
from insights.live.logs.prices import DOWNLOADED
from insights.live.logs.rates import download_in


def save() -> None:
    """Make the copy agree with the store."""
    path = data_folder() / DOWNLOADED
    if download := DownloadedList.objects.first():
        content = f"{download.bundled_version}\n".encode() + unpack(download.data, bytes)
        with staged(path, lambda file: file.write(content)) as draft:
            draft.replace(path)
    else:
        path.unlink(missing_ok=True)


def take_from(folder: Path) -> None:
    """Have this store price by the copy in another data folder, if there is one to read."""
    if download := download_in(folder):
        with writing():
            keep_download(*download)
