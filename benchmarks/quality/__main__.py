import argparse
import contextlib
import os
import tarfile
import tempfile
from pathlib import Path

from insights.upkeep.startup import open_store
from tests.public import SHARED

parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description="Measure the detectors.")
parser.add_argument(
    "--keep", type=Path, metavar="FOLDER", help="keep the traces and the store here, for next time"
)
parser.add_argument(
    "--draw", type=Path, metavar="FOLDER", help="write the drawn findings that have no label here"
)
parser.add_argument(
    "--teams", action="store_true", help="measure precision and known_fix, on two teams' logs"
)
options = parser.parse_args()

with tempfile.TemporaryDirectory(prefix="wheelspin-quality-") as temporary:
    folder = (options.keep or Path(temporary)).absolute()
    os.environ.update(WHEELSPIN_HOME=str(folder / "store"), WHEELSPIN_DATABASE_URL="")
    model = os.environ.pop("WHEELSPIN_EMBEDDING_MODEL", None)
    os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
    open_store()
    from benchmarks.quality import asks, known_fixes, outcomes, precision, recall
    from insights.pipeline.importing import import_paths

    if not (folder / "traces").exists():
        for path in (SHARED / ("teams" if options.teams else "traces")).glob("*.tar.xz"):
            with tarfile.open(path) as archive:
                archive.extractall(folder / "traces", filter="data")
    with contextlib.chdir(folder / "traces"):
        import_paths(sorted(Path().iterdir()))
    if options.draw:
        precision.write_unlabelled(options.draw)
        if options.teams:
            known_fixes.write_unlabelled(options.draw)
    elif options.teams:
        precision.report()
        known_fixes.report()
    else:
        precision.report()
        recall.report()
        outcomes.report()
        asks.report(model)
