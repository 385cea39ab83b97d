"""Read the options of the hook and the status line, which have no time to load click."""

import os


def options_in(arguments: list[str]) -> dict[str, str]:
    """Give each option's value, after a space or `=`. Nothing is refused."""
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    return dict(zip(words[::2], words[1::2], strict=False))


def home_in(options: dict[str, str]) -> str:
    """Give the data folder."""
    if home := options.get("--home") or os.environ.get("WHEELSPIN_HOME"):
        return os.path.expanduser(home)
    from insights.disk.home import data_path

    return str(data_path())
