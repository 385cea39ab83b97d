"""From an insight to something that can be installed, and proof that it helped."""

from insights.fixes.fix import Fix
from insights.fixes.kinds import fix_for

__all__ = ["Fix", "fix_for"]
