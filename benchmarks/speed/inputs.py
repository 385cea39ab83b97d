"""The inputs: the public Claude Code and Codex logs, multiples of them, and made-up giants."""

import json
import random
import re
import shutil

from tests.builder import START, RunBuilder
from tests.history import words, work, write
from tests.public import SHARED

_ID = re.compile(
    rb'([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{10})[0-9a-f]{2}|"(msg_|toolu_|req_|call_|resp_)'
)
_YEAR = 365 * 86_400
FIXED_DAYS_AGO = 120


def real_logs(scratch):
    """100 MB in 206 files, laid out as the agents keep them."""
    data = scratch / "real"
    if not data.exists():
        for name, inside, target in (("claude-code", "projects", "claude"), ("codex", "sessions", "codex")):
            shutil.unpack_archive(SHARED / "traces" / f"{name}.tar.xz", scratch)
            for folder in (scratch / name).glob(f"*/{inside}"):
                shutil.copytree(folder, data / target / inside, dirs_exist_ok=True)
    return data


def teams(scratch):
    """Weeks of two teams' logs, 408 MB, laid out as the agents keep them."""
    data = scratch / "teams-laid-out"
    if not data.exists():
        shutil.unpack_archive(SHARED / "teams" / "teams.tar.xz", scratch / "teams-unpacked")
        for log in (scratch / "teams-unpacked").rglob("*.jsonl"):
            with log.open() as lines:
                first = json.loads(next(lines))
            target = data / "claude/projects" / log.parent.name / log.name
            if first.get("type") == "session_meta":
                began = first["timestamp"][:19]
                day = data / "codex/sessions" / began[:10].replace("-", "/")
                target = day / f"rollout-{began.replace(':', '-')}-{log.name}"
            target.parent.mkdir(parents=True, exist_ok=True)
            log.rename(target)
    return data


def multiplied(scratch, times, logs=real_logs):
    """Copies of real logs with ids of their own, so that none is known to the store."""
    data, source = scratch / f"{logs.__name__}-times-{times}", logs(scratch)
    for path in source.rglob("*.jsonl") if not data.exists() else ():
        for copy in range(times):

            def renamed(match, mark=b"%02x" % copy):
                return match[1] + mark if match[1] else match[0] + mark

            target = data / str(copy) / path.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(_ID.sub(renamed, path.read_bytes()))
    return data


def one_run(scratch, steps, result_words=20):
    builder = work(RunBuilder("giant"), random.Random(1), steps, result_words)
    return write(scratch / f"run-{steps}-{result_words}" / "giant.jsonl", [builder])


def one_log(scratch, size):
    """Copies of the real Claude Code logs, joined into a single session of this many bytes."""
    path = scratch / f"log-{size}" / "giant.jsonl"
    path.parent.mkdir()
    with path.open("wb") as file:
        for log in sorted(multiplied(scratch, 15).glob("*/claude/projects/*/*.jsonl")):
            if file.tell() < size:
                file.write(
                    re.sub(rb'"sessionId": ?"[^"]*"', b'"sessionId":"giant"', log.read_bytes()) + b"\n"
                )
    return path


def prompts(scratch, count):
    """Twenty to a run. One in ten is a rewording of an earlier one."""
    chance, common = random.Random(2), [words(random.Random(n), 10) for n in range(count // 100)]
    for number in range(count // 20):
        builder = RunBuilder(f"run-{number}", at=START + 600 * number)
        for _ in range(20):
            text = chance.choice(common) if chance.random() < 0.1 else words(chance, 10)
            builder.prompt(f"Explain {text} {words(chance, 1)}").reply("Done.")
        write(scratch / f"prompts-{count}" / f"{number}.jsonl", [builder])
    return scratch / f"prompts-{count}"


def a_year(scratch, runs, now):
    """Runs of 50 steps in 20 projects, the largest of which has a quarter of them.

    In each project, one run in ten meets the same error, until that is fixed.
    """
    chance = random.Random(3)
    for file in range(runs // 20):
        builders = []
        for number in range(20 * file, 20 * file + 20):
            project = 0 if chance.random() < 0.25 else chance.randrange(1, 20)
            at = now - _YEAR * (1 - number / runs) - 3600
            builder = RunBuilder(
                f"run-{number}", cwd=f"/home/dev/project-{project}", at=at, branch=f"b{number % 40}"
            )
            if at < now - FIXED_DAYS_AGO * 86_400 and chance.random() < 0.1:
                work(builder, chance, 48).bash("rspec spec", "bash: rspec: command not found", 127)
                builders.append(builder.bash("bundle exec rspec spec", "3 examples, 0 failures"))
            else:
                builders.append(work(builder, chance, 50))
        write(scratch / "year" / f"{file}.jsonl", builders)
    return scratch / "year"
