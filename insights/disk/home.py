"""Where Wheelspin keeps its files."""

import os
from pathlib import Path


def data_path() -> Path:
    """Say where the data folder is, or would be."""
    if home := os.environ.get("WHEELSPIN_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("wheelspin", appauthor=False)


def data_folder() -> Path:
    """Give the data folder. It is made on first use, readable by this user only."""
    folder = data_path()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key() -> str:
    """Give the secret key, made once. Two processes that start together both get the first one's."""
    import secrets
    from contextlib import suppress

    path = data_folder() / "secret-key"
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(48))
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    return path.read_text().strip()
