"""Where Wheelspin keeps its files."""

import os
from pathlib import Path


def data_folder() -> Path:
    """Made on first use, readable by this user only."""
    if home := os.environ.get("WHEELSPIN_HOME"):
        folder = Path(home).expanduser().absolute()
    else:
        from platformdirs import user_data_path

        folder = user_data_path("wheelspin", appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
