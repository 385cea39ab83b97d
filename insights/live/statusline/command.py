"""`wheelspin statusline`: Claude Code's status on standard input, and one line in answer."""

import os
import sys
import time

from insights.live.logs.prices import Prices
from insights.live.logs.values import Json, mapping, record_in, string
from insights.live.options import home_in, options_in
from insights.live.statusline import wording
from insights.live.statusline.session import Session

_MAX_STATUS = 2**20  # bytes. Claude Code sends about a thousand
_START = 4096  # characters, which reach past any blank lines


def run(arguments: list[str]) -> None:
    """Print the line. It never fails: Claude Code would then show nothing."""
    status: Json = {}
    try:
        status = {} if sys.stdin.isatty() else record_in(sys.stdin.buffer.read(_MAX_STATUS))
        said = line(status, home_in(options_in(arguments)), time.time())
    except Exception:
        if os.environ.get("WHEELSPIN_LOG_LEVEL", "").lower() == "debug":
            sys.excepthook(*sys.exc_info())
        said = wording.without_log(status, "cannot read the log", time.time())
    try:
        os.write(1, f"{said}\n".encode(errors="replace"))
    except OSError:  # nobody is listening
        pass


def line(status: Json, home: str, now: float) -> str:
    path = string(status.get("transcript_path"))
    if not os.path.isfile(path):
        return wording.without_log(status, "no log yet" if path else "no status from Claude Code", now)
    prices = Prices(home)
    session = Session(os.path.abspath(path), home, prices)
    model = string(mapping(status, "model").get("id"))
    session.catch_up(model.partition("[")[0])  # a mark such as [1m] is no part of the name
    if not session.context.tokens and not _begins_as_log(path):
        return wording.without_log(status, "the log is not JSON lines in UTF-8", now)
    said = wording.of_session(session, status, prices, now)
    prices.save()
    return said


def _begins_as_log(path: str) -> bool:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_START).lstrip("\0 \t\n")[:1] in ("{", "")
