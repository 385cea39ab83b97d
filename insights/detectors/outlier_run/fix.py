"""Say where to look, since an unusual run has no fix of its own."""

from insights.detectors.fix import Evidence, Fix, no_fix
from insights.detectors.outlier_run.finding import Facts


def make(evidence: Evidence[Facts]) -> Fix:
    return no_fix(evidence.suggestion)
