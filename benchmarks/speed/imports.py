"""Importing: beside the peers, at ten times the size, and giant inputs."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

from benchmarks.speed import inputs
from benchmarks.speed.measure import WHEELSPIN, fresh, median, megabytes, show, timed

ROUNDS = 3
_FLOOR = """import msgspec, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        try: msgspec.json.decode(line)
        except ValueError: pass
"""


def _peers(scratch):
    """Installed into the scratch folder, and run with no network."""
    folder = scratch / "peers"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "agentsview==0.46.1"], check=True)
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "ccusage@20.0.24"], check=True)
    offline = [shutil.which("unshare"), "--map-root-user", "--net"]
    return [*offline, folder / "bin/agentsview", "sync"], [
        *(*offline, folder / "node_modules/.bin/ccusage"),
        *("daily", "--json", "--offline"),
    ]


def _peer_environment(scratch, data):
    env = fresh(scratch, CLAUDE_CONFIG_DIR=f"{data}/claude", CODEX_HOME=f"{data}/codex")
    return env | {
        "CLAUDE_PROJECTS_DIR": f"{data}/claude/projects",
        "CODEX_SESSIONS_DIR": f"{data}/codex/sessions",
        "AGENTSVIEW_DATA_DIR": f"{env['HOME']}/agentsview",
        "AGENTSVIEW_TELEMETRY_ENABLED": "0",
        "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
        "AGENTSVIEW_NO_DAEMON": "1",
    }


def peers(scratch):
    programs = _peers(scratch)
    for data in (inputs.teams(scratch), inputs.real_logs(scratch)):
        _beside(scratch, data, *programs)


def _beside(scratch, data, agentsview, ccusage):
    rounds = []
    for _ in range(ROUNDS):
        ours, peer = fresh(scratch), _peer_environment(scratch, data)
        commands = [
            (agentsview, peer),
            ([*WHEELSPIN, "import", data], ours),
            ([*WHEELSPIN, "import", data], ours),
            (ccusage, _peer_environment(scratch, data)),
            ([sys.executable, "-c", _FLOOR, data], ours),
        ]
        rounds.append([timed(*each) for each in commands])
    theirs, cold, again, counting, floor = map(median, zip(*rounds, strict=True))
    with closing(sqlite3.connect(f"{peer['AGENTSVIEW_DATA_DIR']}/sessions.db")) as store:
        (sessions,) = store.execute("SELECT count(*) FROM sessions").fetchone()
    show("the input", f"{megabytes(data):.0f} MB in {len(list(data.rglob('*.jsonl')))} logs")
    show("agentsview sync, cold", f"{theirs}: {sessions} sessions")
    show("wheelspin import, cold", f"{cold}: {cold.seconds / theirs.seconds:.2f} of agentsview")
    show("wheelspin import, nothing new", f"{again}: {again.seconds / theirs.seconds:.3f} of agentsview")
    show("ccusage daily", counting)
    show("decoding every line, on one core", floor)
    for whose, folder in (("our", ours["WHEELSPIN_HOME"]), ("agentsview's", peer["AGENTSVIEW_DATA_DIR"])):
        show(f"{whose} store", f"{megabytes(folder) / megabytes(data):.0%} of the raw size")


def against(scratch, revision):
    """Import with this checkout and with another commit of it, in turns."""
    other = scratch / "other"
    packed = subprocess.run(["git", "archive", "--prefix=other/", revision], check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", scratch], input=packed.stdout, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", other], check=True)
    commands = [["env", "-C", folder, *WHEELSPIN, "import"] for folder in (other, ".")]
    data = inputs.teams(scratch)
    rounds = [[timed([*each, data], fresh(scratch)) for each in commands] for _ in range(ROUNDS)]
    theirs, ours = map(median, zip(*rounds, strict=True))
    show(f"wheelspin import, cold, at {revision}", theirs)
    show("wheelspin import, cold", f"{ours}: {ours.seconds / theirs.seconds:.2f} times that")


def _scaling(scratch, what, small, large):
    one, ten = (timed([*WHEELSPIN, "import", data], fresh(scratch)) for data in (small, large))
    show(what, f"{ten}: {ten.seconds / one.seconds:.1f} times a tenth of it")


def tenfold(scratch):
    larger = inputs.multiplied(scratch, 10, inputs.teams)
    _scaling(scratch, "ten times the teams' logs", inputs.teams(scratch), larger)
    shutil.rmtree(larger)


def giants(scratch):
    log = inputs.one_log(scratch, 10**9)
    _scaling(scratch, f"one log of {megabytes(log.parent):,.0f} MB", inputs.one_log(scratch, 10**8), log)
    _scaling(
        scratch, "one run of 100,000 steps", inputs.one_run(scratch, 10_000), inputs.one_run(scratch, 100_000)
    )
    _scaling(scratch, "100,000 prompts", inputs.prompts(scratch, 10_000), inputs.prompts(scratch, 100_000))
