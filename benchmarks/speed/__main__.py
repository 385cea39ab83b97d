import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import batches, following, imports, plans, serving

PARTS = {
    "peers": imports.peers,
    "tenfold": imports.tenfold,
    "giants": imports.giants,
    "plan": plans.on_teams,
    "following": following.following,
    "batches": batches.batches,
    "sqlite": serving.on_sqlite,
    "postgresql": serving.on_postgresql,
    "search": serving.search_in_teams,
    "workers": serving.workers,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description="Measure Wheelspin's speed.")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
parser.add_argument("--against", metavar="COMMIT", help="only compare a cold import with that of this commit")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory(prefix="wheelspin-speed-") as scratch:
    if arguments.against:
        imports.against(Path(scratch), arguments.against)
    else:
        for part in arguments.parts or PARTS:
            PARTS[part](Path(scratch))
