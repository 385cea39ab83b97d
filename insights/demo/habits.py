"""What the team's agents keep getting wrong, and the chores that they are given again and again."""

from insights.demo.logs import CodexLog
from insights.demo.prompts import Prompts
from insights.demo.work import Work


def miss_the_virtual_environment(work: Work) -> None:
    log, tests = work.log, work.fill("tests/{topic}")
    log.shell(f"pytest {tests} -q", "/bin/bash: line 1: pytest: command not found", 127)
    looks = [
        ("which -a python python3", "/usr/bin/python3"),
        ("ls -a", ".git\n.python-version\n.venv\nREADME.md\nbilling\npyproject.toml\ntests\nuv.lock"),
        ("cat pyproject.toml", '[project]\nname = "billing-api"\n\n[tool.uv]\npackage = false'),
    ]
    for command, output in work.chance.sample(looks, work.chance.randint(1, 3)):
        log.shell(command, output)
    log.shell(f"uv run pytest {tests} -q", work.fill(log.repository.passed), seconds=6)


def guess_the_lint_target(work: Work) -> None:
    work.log.shell("make lint", "make: *** No rule to make target 'lint'.  Stop.", 2)
    work.log.shell("cat Makefile", "build:\n\tdbt build\n\nlint-sql:\n\tsqlfluff lint models")
    work.log.shell("make lint-sql", "sqlfluff lint models\nAll Finished!", seconds=9)


def commit_unformatted(work: Work) -> None:
    log, subject, path = work.log, work.fill("Handle the {a} in {topic}"), work.fill("{path}")
    refusal = f"[warn] {path}\n[warn] Code style issues found.\nhusky - pre-commit script failed (code 1)"
    log.shell(f'git commit -am "{subject}"', refusal, 1, 3)
    log.shell("pnpm format", f"{path} 41ms", seconds=4)
    log.shell(f'git commit -am "{subject}"', f"[{log.branch} {log.new_id()[:7]}] {subject}", 0, 3)


def print_the_whole_build(work: Work) -> None:
    chunk = "dist/assets/{other}-{part}-{a}-{n}.js      {n}.4 kB │ gzip: 9.{n} kB"
    chunks = [work.fill(chunk) for _ in range(work.chance.randint(850, 1150))]
    lines = ["vite building for production...", *chunks, "✓ built"]
    if isinstance(work.log, CodexLog):  # only one of the team's agents has the habit
        work.log.shell("pnpm build | tail", "\n".join(lines[-10:]), 0, 48)
    else:
        work.log.shell("pnpm build", "\n".join(lines), 0, 48)


def poll_the_pipeline(work: Work) -> None:
    log, number = work.log, work.chance.randint(41_000, 49_000)
    log.shell("git push", f"To example.com:team/{log.repository.name}.git\n   {log.branch} -> {log.branch}")
    command = f"gh run view {number} --json status,conclusion"
    for _ in range(work.chance.randint(9, 24)):
        log.shell(command, '{"conclusion":"","status":"in_progress"}', seconds=1)
    log.shell(command, '{"conclusion":"success","status":"completed"}', seconds=1)


def rerun_to_see_more(work: Work) -> None:
    lines = [f"ok  \texample.com/dispatch/internal/{topic}\t4.2s" for topic in work.log.repository.topics]
    lines[3:3] = work.fill(work.log.repository.failed).splitlines()
    cuts = {"tail -5": lines[-5:], "tail -10": lines[-10:], "grep FAIL": lines[3:6:2], "tail -60": lines}
    for cut, shown in cuts.items():
        work.log.shell(f"make integration 2>&1 | {cut}", "\n".join(shown), seconds=24)
    work.edit()


def retry_an_expired_login(work: Work) -> None:
    options = ["", " -o wide", " --context staging", " --request-timeout=30s", " -v=2", " --no-headers"]
    for option in options[: work.chance.randint(4, 6)]:
        refusal = "error: You must be logged in to the server (Unauthorized)"
        work.log.shell(f"kubectl get pods -n dispatch{option}", refusal, 1, 2)


def go_round_in_circles(work: Work) -> None:
    for _ in range(work.chance.randint(5, 11)):
        work.log.shell("docker compose config --services", "postgres\nmetabase")
        work.log.shell("cat .env.example", "WAREHOUSE_HOST=localhost\nWAREHOUSE_PORT=5432")


def cut_a_release(work: Work, number: int) -> None:
    log, version = work.log, f"2.{number}.0"
    asks = [
        "Cut release {} of billing-api and publish the notes",
        "Please cut release {} and publish the notes",
    ]
    log.prompt(work.chance.choice(asks).format(version))
    changes = "\n".join(work.fill("- Fix the {a} of {other}") for _ in range(5))
    log.shell(f"uv version {version}", f"billing-api 2.{number - 1}.0 => {version}")
    log.shell(f'git commit -am "Release {version}"', f"[main {log.new_id()[:7]}] Release {version}")
    log.shell(f"git tag v{version}")
    log.shell("git push --follow-tags", f" * [new tag]  v{version} -> v{version}", seconds=2)
    log.shell(f"gh release create v{version} --generate-notes", f"Created release v{version}", seconds=2)
    log.reply(f"Released {version}:\n\n{changes}")


def take_on_a_large_task(work: Work, prompts: Prompts) -> None:
    """Work for hours in one conversation, which never compacts, and then wait for the pipeline in it."""
    work.begin(prompts)
    for turn in range(work.chance.randint(24, 32)):
        if turn % 12 == 11:
            work.answer()
            work.follow_up(prompts, after=work.chance.uniform(600, 3000))
        work.seen.clear()
        work.look(3)
        work.edit()
    work.test()
    poll_the_pipeline(work)
    work.answer()


def explain_the_backfill(work: Work) -> None:
    asks = [
        "How do I backfill an incremental model for a date range?",
        "how do I backfill an incremental model for one date range",
        "Remind me, how do I backfill an incremental model for a date range here?",
    ]
    work.log.prompt(work.chance.choice(asks))
    work.look(work.chance.randint(7, 12))
    work.log.reply("Run `dbt run --select MODEL --vars '{from: 2025-01-01, to: 2025-01-31}'` on the model.")
