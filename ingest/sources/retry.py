"""Try again after a fault that may pass, with a pause that grows or that the server names."""

import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, stop_never

from ingest.formats.shared.values import number

T = TypeVar("T")

LONGEST_ASKED_SECONDS = 15 * 60


class TryAgain(Exception):
    """A fault that may pass. `seconds`, if given, takes the place of the growing pause."""

    def __init__(self, problem: str, seconds: float | None = None) -> None:
        super().__init__(problem)
        self.seconds = seconds


def retrying(
    call: Callable[[], T],
    *,
    attempts: int | None,
    longest: float,
    sleep: Callable[[float], None],
    on_wait: Callable[[str], None] = lambda _: None,
) -> T:
    """Call until it stops raising `TryAgain`, or raise the last one. With no `attempts`, never give up."""

    def fault(state: RetryCallState) -> TryAgain:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, TryAgain)
        return error

    def wait(state: RetryCallState) -> float:
        asked = fault(state).seconds
        return growing_pause(state.attempt_number, longest=longest) if asked is None else asked

    return Retrying(
        retry=retry_if_exception_type(TryAgain),
        stop=stop_after_attempt(attempts) if attempts else stop_never,
        wait=wait,
        before_sleep=lambda state: on_wait(f"{fault(state)}; trying again in {state.upcoming_sleep:.0f} s"),
        sleep=lambda seconds: sleep(float(seconds)),
        reraise=True,
    )(call)


def growing_pause(failures: int, *, first: float = 1, longest: float = 60) -> float:
    """Give the seconds to wait after so many failures in a row, doubling from `first`."""
    return min(first * 2.0 ** min(failures - 1, 30), longest)


def asked_wait(retry_after: str) -> float | None:
    """Read the seconds, at least one, from a Retry-After header, which may also be a date."""
    if (seconds := number(retry_after)) is None:
        try:
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 1)
