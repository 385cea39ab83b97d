"""The plan and a replay, on both real teams in one store."""

import subprocess
import sys

from benchmarks.speed import inputs
from benchmarks.speed.imports import ROUNDS
from benchmarks.speed.measure import WHEELSPIN, fresh, median, show, timed

_FORGET_PLANS = """import os
os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
from insights.upkeep.startup import open_store
open_store()
from insights.pipeline.planning import PLAN
PLAN.records().delete()
"""


def on_teams(scratch):
    env = fresh(scratch)
    show("wheelspin import, both teams", timed([*WHEELSPIN, "import", inputs.teams(scratch)], env))

    def afresh():
        subprocess.run([sys.executable, "-c", _FORGET_PLANS], env=env, check=True)
        return timed([*WHEELSPIN, "plan"], env)

    show("plan, worked out afresh", median([afresh() for _ in range(ROUNDS)]))
    for words in (["plan"], ["what-if", "--cache-ttl", "1h"], ["what-if", "--compact-at", "150k"]):
        show(" ".join(words), median([timed([*WHEELSPIN, *words], env) for _ in range(ROUNDS)]))
