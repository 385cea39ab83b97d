"""Run the script of every routine in a store against stand-ins, with the values from its own evidence.

Import traces first, then run `python -m benchmarks.scripts`. It stops at the first script that issues other
commands than its passes did, or that ShellCheck faults. No command from a trace is run.
"""

import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from insights.detectors.routine.fix import make, passes_of
from insights.upkeep.startup import open_store
from tests.stand_ins import check_script


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    from insights.models import Insight
    from insights.pipeline.evidence import evidence_of

    counts: Counter[str] = Counter()
    for evidence in filter(None, map(evidence_of, Insight.objects.filter(kind="routine", listed=True))):
        with tempfile.TemporaryDirectory() as scratch:
            repeated = check_script(evidence, Path(scratch))
        counts["routines"] += 1
        if repeated:
            subprocess.run(["shellcheck", "-"], input=make(evidence).files[0].text, text=True, check=True)
            counts.update(scripts=1, passes=len(passes_of(evidence)), repeated=len(repeated))
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))


if __name__ == "__main__":
    main()
