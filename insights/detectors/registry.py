"""Every detector, by kind and in order of rank."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from msgspec import Struct

from insights.detectors.base import Detector, Theme, Wording
from insights.detectors.fix import Evidence, Fix
from insights.detectors.levers import Lever
from insights.replay.history import History

# Each is a package beside this file, with a `DETECTOR`.
_PACKAGES = (
    "busy_poll",
    "cache_rebuild",
    "call_loop",
    "compaction_loop",
    "echo",
    "error_loop",
    "failing_pattern",
    "forced_turns",
    "heavy_output",
    "heavy_prefix",
    "long_context",
    "outlier_run",
    "recurring_error",
    "refetch_loop",
    "repeated_ask",
    "routine",
    "stall",
    "subagent_relay",
    "unused_cache",
)

_MODULES = sorted(
    (import_module(f"insights.detectors.{package}") for package in _PACKAGES),
    key=lambda module: module.DETECTOR.rank,
)
DETECTORS: dict[str, Detector[Any, Any]] = {module.DETECTOR.kind: module.DETECTOR for module in _MODULES}
_PACKAGE_OF = {module.DETECTOR.kind: module.__name__ for module in _MODULES}


def fix_maker(kind: str) -> Callable[[Evidence[Any]], Fix] | None:
    """Load `make` from a kind's `fix.py`. None if it has no such file, or the kind is gone."""
    return getattr(_module(kind, "fix"), "make", None)


def lever_maker(kind: str) -> Callable[[Evidence[Any], History], Iterable[Sequence[Lever]]] | None:
    """Load `levers` from a kind's `levers.py`. It gives each setting's values, the gentlest first."""
    return getattr(_module(kind, "levers"), "levers", None)


def remainder_maker(kind: str) -> Callable[[History], Callable[[Any], float]] | None:
    """Load `remainder` from a kind's `levers.py`.

    Given a finding's facts, its result says what part of that waste the latest runs would still have.
    """
    return getattr(_module(kind, "levers"), "remainder", None)


def suggestion_maker(kind: str) -> Callable[[Evidence[Any], Sequence[str]], str] | None:
    """Load `suggestion` from a kind's `levers.py`. It advises a team with these versions of Claude Code."""
    return getattr(_module(kind, "levers"), "suggestion", None)


def _module(kind: str, name: str) -> ModuleType | None:
    path = f"{_PACKAGE_OF[kind]}.{name}" if kind in DETECTORS else None
    return import_module(path) if path and find_spec(path) else None


class _Nothing(Struct):
    pass


def detector_of(kind: str) -> Detector[Any, Any]:
    """Look up a stored kind. If its detector has been removed, this gives one that finds nothing."""
    return DETECTORS.get(kind) or Detector(
        kind=kind,
        theme=Theme.OVERHEAD,
        version=0,
        rank=1000,
        doc=None,
        thresholds=_Nothing,
        facts=_Nothing,
        word=lambda _: Wording(kind, "", ""),
    )
