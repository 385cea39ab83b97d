import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import imports, serving

PARTS = {
    "peers": imports.peers,
    "tenfold": imports.tenfold,
    "giants": imports.giants,
    "sqlite": serving.on_sqlite,
    "postgresql": serving.on_postgresql,
    "workers": serving.workers,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description="Measure Wheelspin's speed.")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
with tempfile.TemporaryDirectory(prefix="wheelspin-speed-") as scratch:
    for part in parser.parse_args().parts or PARTS:
        PARTS[part](Path(scratch))
