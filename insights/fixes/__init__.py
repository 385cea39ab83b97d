"""From an insight to something that can be installed, and proof that it helped."""

from typing import TYPE_CHECKING

from insights.fixes.fix import Fix, Form

if TYPE_CHECKING:
    from insights.models import Insight


def fix_for(insight: "Insight") -> Fix:
    return Fix(Form.HABIT, insight.suggestion)
