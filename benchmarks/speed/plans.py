"""The plan and a replay, on both real teams in one store."""

import subprocess
import sys
import tarfile

from benchmarks.speed.imports import ROUNDS
from benchmarks.speed.measure import WHEELSPIN, fresh, median, show, timed
from tests.public import SHARED

_FORGET_PLANS = """import os
os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
from insights.upkeep.startup import open_store
open_store()
from insights.pipeline.planning import PLAN
PLAN.records().delete()
"""


def on_teams(scratch):
    with tarfile.open(SHARED / "teams" / "teams.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    env = fresh(scratch)
    show("wheelspin import, both teams", timed([*WHEELSPIN, "import", scratch / "teams"], env))

    def afresh():
        subprocess.run([sys.executable, "-c", _FORGET_PLANS], env=env, check=True)
        return timed([*WHEELSPIN, "plan"], env)

    show("plan, worked out afresh", median([afresh() for _ in range(ROUNDS)]))
    for words in (["plan"], ["what-if", "--cache-ttl", "1h"], ["what-if", "--compact-at", "150k"]):
        show(" ".join(words), median([timed([*WHEELSPIN, *words], env) for _ in range(ROUNDS)]))
