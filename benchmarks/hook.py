"""How long the installed hook takes, beside a bare Python start: `python benchmarks/hook.py [VENV]`.

VENV is the environment of another checkout, whose hook then takes turns with this one.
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
import time
from datetime import UTC, datetime
from itertools import count, product
from pathlib import Path

from insights.live.guard import hook

ROUNDS = 31
MOST_TIMES = 4
LOG_BYTES = 50_000_000
PROGRAM = str(Path(sysconfig.get_path("scripts"), "wheelspin"))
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


def logged_call(at: float) -> str:
    """A model call that takes three lines of a Claude Code log, and its command's result: 8 kB in all."""
    step = next(_steps)
    common = {
        "sessionId": "long",
        "cwd": "/srv/shop",
        "timestamp": datetime.fromtimestamp(at, UTC).isoformat(),
    }
    usage = {
        "input_tokens": 3,
        "cache_read_input_tokens": 20_000 + step % 150 * 1_000,
        "cache_creation_input_tokens": 1_000,
        "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 1_000},
    }
    blocks = [
        {"type": "thinking", "thinking": "The next part may hold the total. " * 30},
        {"type": "text", "text": "I will read the next part."},
        {"type": "tool_use", "id": f"call_{step}", "name": "Bash", "input": {"command": "cat src/part.py"}},
    ]
    said = {"id": f"msg_{step:024}", "role": "assistant", "model": "claude-opus-4-6"}
    records = [
        {
            "type": "assistant",
            "message": said | {"content": [block], "usage": usage | {"output_tokens": 90 * n}},
        }
        for n, block in enumerate(blocks, 1)
    ]
    output = event("long", step=step)["tool_response"]
    result = {"type": "tool_result", "tool_use_id": f"call_{step}", "content": output["stdout"]}
    records.append(
        {"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": output}
    )
    return "".join(
        json.dumps(common | {"uuid": f"{step}-{n}"} | each) + "\n" for n, each in enumerate(records)
    )


def write_long_log(path: Path) -> None:
    """Write a log of three days that ends now."""
    with path.open("w") as file:
        while (written := file.tell()) < LOG_BYTES:
            file.write(logged_call(time.time() - 3 * 86_400 * (1 - written / LOG_BYTES)))


def environment(home: str) -> dict[str, str]:
    """An installed package has its bytecode."""
    return os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{home}/bytecode"}


def milliseconds(command: list[str], given: object, env: dict[str, str]) -> tuple[float, bytes]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=json.dumps(given).encode(), env=env, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime), done.stdout


def measure(home: str, programs: list[str]) -> dict[str, list[float]]:
    """Give the median of each case, for each program."""

    def after(steps: int, session: str, step: int | None = None) -> str:
        for _ in range(steps):
            hook.answer("claude-code", event(session, step=step), f"{home}/guard", "nudge")
        return session

    log = Path(home, "long.jsonl")
    write_long_log(log)
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Go on", "transcript_path": str(log)}
    long, stuck = after(4_999, "long"), after(64, "stuck", step=0)
    times: dict[str, dict[str, list[float]]] = {}
    for number, program in product(range(ROUNDS), programs):
        command = [program, "guard", "hook", "--agent", "claude-code", "--home", home]
        cases = {
            "bare Python": ([sys.executable, "-c", "pass"], None),
            "before a call": (command, event(long, "PreToolUse")),
            "after step 5": (command, event(after(4, f"short-{number}-{program}"))),
            "after step 5,000": (command, event(long)),
            "prompt, 50 MB log": (command, prompt | {"session_id": after(4, "prompted")}),
            "in a loop": (command, event(stuck, step=0)),
        }
        for name, (words, given) in cases.items():
            taken, answer = milliseconds(words, given, environment(home))
            if bool(answer) != (name == "in a loop"):
                sys.exit(f"The hook's answer {name} was wrong: {answer!r}")
            times.setdefault(name, {}).setdefault(program, []).append(taken)
    return {name: list(map(statistics.median, each.values())) for name, each in times.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        medians = measure(scratch, [PROGRAM, *(f"{venv}/bin/wheelspin" for venv in sys.argv[1:])])
    bare = medians["bare Python"][0]
    for case, (median, *others) in medians.items():
        beside = "".join(f"   the other: {each:6.1f} ms" for each in others)
        print(f"{case:<18}{median:6.1f} ms {median / bare:5.1f} times{beside}")
    sys.exit(any(each[0] > MOST_TIMES * bare for case, each in medians.items() if case != "in a loop"))
