"""End a command on SIGTERM or SIGHUP as on Ctrl-C, so that it cleans up."""

import signal
import sys

_SIGNALS = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number  # as a shell reports it


def stop_on_signals() -> None:
    for number in _SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under `nohup`
            signal.signal(number, _stop)


def die_on_signals() -> None:
    """Undo `stop_on_signals` in a forked child. Its pool must be able to end it."""
    for number in _SIGNALS:
        if signal.getsignal(number) is _stop:
            signal.signal(number, signal.SIG_DFL)


def _stop(number: int, _: object) -> None:
    # A signal often comes twice, to the process and to its group. The second must not break the cleaning up.
    handled = sys.exception()
    while handled and not isinstance(handled, KeyboardInterrupt):
        handled = handled.__context__
    if not handled:
        raise Stopped(number)
