"""What each settings file was like before we wrote in it, so that undoing can leave it just so.

This is kept in the data folder. Our entries are known by their form, so they can be taken out without it.
"""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from insights.disk.home import data_folder, data_path
from insights.disk.staging import staged

_NAME = "installed.json"


class Origin(msgspec.Struct, omit_defaults=True):
    opened: dict[str, str | None] = {}  # see `JsonText`
    made_file: bool = False
    made_folder: bool = False


def read_origins() -> dict[str, Origin]:
    """Give them by each file's real path."""
    try:
        return msgspec.json.decode((data_path() / _NAME).read_bytes(), type=dict[str, Origin])
    except (FileNotFoundError, ValueError):
        return {}


def write_origins(origins: Mapping[str, Origin]) -> None:
    kept = {name: origin for name, origin in origins.items() if origin != Origin() and Path(name).exists()}
    path = data_folder() / _NAME
    with staged(path, lambda file: file.write(msgspec.json.encode(kept))) as draft:
        draft.replace(path)
