import argparse
import contextlib
import os
import tarfile
import tempfile
from pathlib import Path

from insights.upkeep.startup import open_store
from tests.public import SHARED

# The traces of agents that people work with. A benchmark's harness neither pauses nor compacts.
AGENTS = ("claude-code", "codex", "copilot-cli", "gemini-cli", "opencode", "pi")

parser = argparse.ArgumentParser(prog="python -m benchmarks.replay", description="Test replay on real runs.")
parser.add_argument(
    "--keep", type=Path, metavar="FOLDER", help="keep the traces and the store here, for next time"
)
options = parser.parse_args()

with tempfile.TemporaryDirectory(prefix="wheelspin-replay-") as temporary:
    folder = (options.keep or Path(temporary)).absolute()
    os.environ.update(WHEELSPIN_HOME=str(folder / "store"), WHEELSPIN_DATABASE_URL="")
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    from benchmarks.replay import samples
    from insights.pipeline.importing import import_paths

    if not (folder / "logs").exists():
        for path in (*SHARED.glob("teams/*.tar.xz"), *(SHARED / f"traces/{each}.tar.xz" for each in AGENTS)):
            with tarfile.open(path) as archive:
                archive.extractall(folder / "logs", filter="data")
    with contextlib.chdir(folder / "logs"):
        import_paths(sorted(Path().iterdir()))
    from benchmarks.replay import compactions, cuts, lifetimes

    runs = samples.load()
    compactions.report(runs)
    lifetimes.report(runs)
    cuts.report(runs)
