"""Put unpacked files back under their own names, for readers that look at a trace's neighbours."""

from contextlib import suppress
from pathlib import Path

MOST_LEVELS = 30  # real paths have far fewer, and Python deletes a tree by recursion


def placed(path: Path, inside: str, root: Path) -> Path:
    """Move a file to `inside`, under `root`. It stays where it is if that name is taken or not allowed."""
    target = root.joinpath(*inside.split("/"))
    with suppress(OSError, ValueError):
        if inside.count("/") < MOST_LEVELS and root.resolve() in target.resolve().parents:
            target.parent.mkdir(parents=True, exist_ok=True)
            return path if target.exists() else path.rename(target)
    return path
