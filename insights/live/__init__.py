"""Stop a loop while it runs. Needs no Django, and each name is loaded when first used."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow the agent hook down
if TYPE_CHECKING:
    from typing import Any

    from insights.live.breaker import Breaker
    from insights.live.callback import EchoTrapCallback as EchoTrapCallback
    from insights.live.echo import echo_score, echo_signal, echo_verdict, repeat_coverage
    from insights.live.tracker import PatternTracker

# Without the callback, so that `import *` works where the training extra is not installed.
__all__ = ["Breaker", "PatternTracker", "echo_score", "echo_signal", "echo_verdict", "repeat_coverage"]

_MODULES = {
    "Breaker": "breaker",
    "EchoTrapCallback": "callback",
    "PatternTracker": "tracker",
    "echo_score": "echo",
    "echo_signal": "echo",
    "echo_verdict": "echo",
    "repeat_coverage": "echo",
}


def __getattr__(name: str) -> "Any":
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
