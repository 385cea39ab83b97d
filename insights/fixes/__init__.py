"""From an insight to something that can be installed, and proof that it helped."""

from insights.detectors.fix import Fix
from insights.pipeline.fixing import fix_for

__all__ = ["Fix", "fix_for"]
