"""How long the installed hook takes, beside a bare Python start: `python benchmarks/hook.py`.

Times are medians of processor time, and the cases take turns, so that other load weighs on all alike.
It exits with 1 if an ordinary call takes more than four times the bare start.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from itertools import count
from pathlib import Path

from insights.live.guard import hook

ROUNDS = 31
MOST_TIMES = 4
_steps = count()


def event(session: str, name: str = "PostToolUse", step: int | None = None) -> dict[str, object]:
    """A command that prints 2 kB. With `step`, the same one each time."""
    step = next(_steps) if step is None else step
    output = "".join(f"def part_{step}_{line}(order): return order.total * {line}\n" for line in range(40))
    return {
        "session_id": session,
        "cwd": "/srv/shop",
        "hook_event_name": name,
        "tool_name": "Bash",
        "tool_use_id": f"call_{step}",
        "tool_input": {"command": f"cat src/part_{step}.py"},
        "tool_response": {"stdout": output, "stderr": "", "interrupted": False},
    }


def milliseconds(command: list[str], given: object, env: dict[str, str]) -> tuple[float, bytes]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=json.dumps(given).encode(), env=env, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime), done.stdout


def measure(home: str) -> dict[str, float]:
    def after(steps: int, session: str, step: int | None = None) -> str:
        for _ in range(steps):
            hook.answer("claude-code", event(session, step=step), f"{home}/guard", "nudge")
        return session

    program = str(Path(sysconfig.get_path("scripts"), "wheelspin"))
    command = [program, "guard", "hook", "--agent", "claude-code", "--home", home]
    # An installed package has its bytecode.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{home}/bytecode"}
    long, stuck = after(4_999, "long"), after(64, "stuck", step=0)
    times: dict[str, list[float]] = {}
    for number in range(ROUNDS):
        cases = {
            "bare Python": ([sys.executable, "-c", "pass"], None),
            "before a call": (command, event(long, "PreToolUse")),
            "after step 5": (command, event(after(4, f"short-{number}"))),
            "after step 5,000": (command, event(long)),
            "in a loop": (command, event(stuck, step=0)),
        }
        for name, (words, given) in cases.items():
            taken, answer = milliseconds(words, given, env)
            if bool(answer) != (name == "in a loop"):
                sys.exit(f"The hook's answer {name} was wrong: {answer!r}")
            times.setdefault(name, []).append(taken)
    return {name: statistics.median(each) for name, each in times.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        medians = measure(scratch)
    bare = medians["bare Python"]
    for case, median in medians.items():
        print(f"{case:<18}{median:6.1f} ms {median / bare:5.1f} times")
    sys.exit(any(median > MOST_TIMES * bare for case, median in medians.items() if case != "in a loop"))
