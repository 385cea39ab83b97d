"""Compare the versions of an agent, and say when a team should upgrade Claude Code."""

from collections.abc import Iterable, Sequence

from ingest.lazy import lazy

_RELEASE = lazy(r"(\d{1,6})\.(\d{1,6})\.(\d{1,6})")

# It has all that any advice needs. Every insight names this one, so that a team upgrades once.
ADVISED = "2.1.290"
UPGRADE = f"Upgrade Claude Code to {ADVISED} or later"


def release(version: str) -> tuple[int, ...]:
    """Give a version's numbers, which sort as releases do. Empty if it has none."""
    found = _RELEASE.match(version)
    return tuple(map(int, found.groups())) if found else ()


def newest(versions: Iterable[str]) -> str:
    """Pick the latest release. Empty if none is named."""
    return max((found[0] for found in map(_RELEASE.match, versions) if found), key=release, default="")


def older_than(needed: str, in_use: Sequence[str]) -> list[str]:
    return [each for each in in_use if () < release(each) < release(needed)]


def mostly_lack(needed: str, in_use: Sequence[str]) -> bool:
    """Whether half of the runs that name their version had an older one, or none names it."""
    return 2 * len(older_than(needed, in_use)) >= sum(bool(release(each)) for each in in_use)
