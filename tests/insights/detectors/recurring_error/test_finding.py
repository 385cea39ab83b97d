import msgspec
import pytest

from ingest.trace import Outcome
from insights.detectors.recurring_error import DETECTOR
from insights.detectors.recurring_error.finding import Signal, Thresholds, extract
from insights.timeline.failures import failure_of
from insights.timeline.timeline import Timeline
from tests.builder import RunBuilder, detect

NO_RSPEC = "zsh:1: command not found: rspec"
HOOK = "prettier found unformatted files\nhusky - pre-commit script failed (code 1)"


def runs(*calls, count=3):
    """A call is a command, (command, error), or a function of the builder. `{n}` differs between runs."""
    builders = [RunBuilder().prompt("Carry on") for _ in range(count)]
    for n, builder in enumerate(builders):
        for call in calls:
            if callable(call):
                call(builder)
            elif isinstance(call, str):
                builder.bash(call.format(n=n), "done")
            else:
                builder.bash(call[0].format(n=n), call[1].format(n=n), exit_code=1)
    return builders


def edit(builder):
    builder.edit("src/cart.rs")


def tool(name, arguments, error=None):
    return lambda b: b.tool(name, arguments, error or "text", Outcome.ERROR if error else Outcome.OK)


FIRING = {
    "use `docker compose exec web rspec`": [("rspec", NO_RSPEC), "docker compose exec web rspec"],
    "use `pnpm` instead of `npm`": [("npm install", "Use pnpm instead of npm here"), "pnpm install"],
    "`npx vitest` works": [("npm test", 'npm error Missing script: "test"'), "npm run", "npx vitest"],
    "use `uv run` instead": [("python a{n}.py", "No module named 'yaml'"), "uv run a{n}.py"],
    "`dotnet build` works": [("timeout 60 dotnet build", "zsh: command not found: timeout"), "dotnet build"],
    "`Read etc/app.toml` works": [
        ("cat app.toml", "cat: app.toml: No such file or directory"),
        lambda b: b.read("etc/app.toml"),
    ],
    "use `bundle exec rspec` instead of `rspec`": [
        ("rspec spec/a{n}.rb", NO_RSPEC),
        "bundle exec rspec spec/a{n}.rb",
    ],
    "use `mise x hk -- hk` instead": [("hk fix", "zsh: command not found: hk"), "mise x hk -- hk fix"],
    "`gh pr diff` without `--stat`": [
        ("gh pr diff --stat", "unknown flag: --stat"),
        "gh pr diff --name-only",
    ],
    "use `./mvnw` instead of `mvn`": [("mvn -q verify", "bash: mvn: command not found"), "./mvnw -q verify"],
    "use `docker compose` instead": [
        ("docker-compose up", "sh: 1: docker-compose: not found"),
        "docker compose up",
    ],
    "use `grep -rn` instead": [("rg todo{n} lib", "bash: rg: command not found"), "grep -rn todo{n} lib"],
    "`npm ci` to the set-up": [("node a{n}.js", "Error: Cannot find module 'zod'"), "npm ci", "node a{n}.js"],
    "`npm run check` works": [
        ("npm run lint", 'npm error Missing script: "lint"'),
        "npm run",
        "npm run check",
    ],
    "call `go test` without `-quick`": [
        ("go test -quick ./...", "flag provided but not defined: -quick"),
        "go test ./...",
    ],
    "from the folder `engine`": [
        ("cargo build", "error: could not find `Cargo.toml` in `/w/{n}` or any parent directory"),
        "cd engine && cargo build",
    ],
    "with `-u`": [
        ("git push", "fatal: The current branch f{n} has no upstream branch."),
        "git push -u origin f{n}",
    ],
    "with `RAILS_ENV`": [("rake db:seed", "Error: environment must be set"), "RAILS_ENV=test rake db:seed"],
    "`chmod +x gradlew` must come before": [
        ("./gradlew jar", "bash: ./gradlew: Permission denied"),
        "chmod +x gradlew",
        "./gradlew jar",
    ],
    "such as `npx prettier -w .`": [("git commit -m c{n}", HOOK), "npx prettier -w .", "git commit -m c{n}"],
    "`read_file docs/setup.md` works": [
        tool("read_file", {"path": "setup.md"}, "File not found."),
        tool("read_file", {"path": "docs/setup.md"}),
    ],
    "with `team`": [
        tool("mcp__tracker__create_issue", {"title": "a"}, "Invalid input: team is required"),
        tool("mcp__tracker__create_issue", {"title": "a", "team": "web"}),
    ],
    "use `npx tsc` instead": [lambda b: b.bash("tsc | tail", "sh: 1: tsc: not found"), "npx tsc | tail"],
}
SILENT = {
    "a compile error": [("go vet", "./a.go:3:9: undefined: x"), "go vet -tags dev"],
    "a failure that was allowed for": [lambda b: b.bash("rspec || true", NO_RSPEC), "bundle exec rspec"],
    "asking whether it is installed": [("rspec", NO_RSPEC), "gem list rspec"],
    "linting the script instead": [("node a.js", "Error: Cannot find module 'zod'"), "eslint a.js"],
    "a red test": [("cargo test", "test result: FAILED. 1 failed"), "cargo test -- --skip slow"],
    "a module that the agent then writes": [
        ("node a.js", "Error: Cannot find module './b'"),
        edit,
        "node a.js",
    ],
    "an error that an edit mended": [("./run", "error: the cart is not valid"), edit, "cargo fmt", "./run"],
    "an error that passed by itself": [("git fetch", "fatal: unable to reach the remote"), "git fetch"],
    "a generic line": [("make", "Command failed with exit code 2"), "make -j1"],
    "another command each time": [("t{n} a", "bash: t{n}: command not found"), "npx t{n} a"],
    "no way out": [("rspec", NO_RSPEC), "which rspec", "git status"],
    "reading the script instead": [("ruby a.rb", "bash: ruby: command not found"), "cat a.rb"],
    "staging the script instead": [("ruby a.rb", "bash: ruby: command not found"), "git add a.rb"],
    "other inline code": [("node -e 'a()'", "Error: Cannot find module 'zod'"), "npx node -e 'b()'"],
    "skipping the hook": [("git commit -m a", HOOK), "git commit --no-verify -m a"],
    "a person stepping in": [("rspec", NO_RSPEC), lambda b: b.prompt("Something else"), "bundle exec rspec"],
    "another way out each time": [("deploy a", "error: target is not valid"), "deploy b{n}"],
    "an optional file": [
        tool("read_file", {"path": ".nvmrc"}, "File not found."),
        tool("read_file", {"path": "package.json"}),
    ],
    "an edit that missed": [
        tool("replace", {"path": "a.go", "old_string": "x"}, "Failed to edit, could not find the string"),
        tool("replace", {"path": "a.go", "old_string": "y", "expected_replacements": 1}),
    ],
    "a declined call": [
        lambda b: b.tool("shell", {"command": "rspec"}, NO_RSPEC, Outcome.DECLINED),
        "bundle exec rspec",
    ],
    "a log that quotes the error": [lambda b: b.bash("cat ci.log | tail", NO_RSPEC), "bundle exec rspec"],
    "a chain's last look": [
        ("git push && git status", "fatal: Could not read from remote repository."),
        "git status --short",
    ],
}


@pytest.mark.parametrize("advice", FIRING)
def test_names_the_way_out(advice):
    [(wording, findings)] = detect(DETECTOR, *runs(*FIRING[advice]))
    assert advice in wording.suggestion
    assert len(findings) == 3


@pytest.mark.parametrize("situation", SILENT)
def test_stays_silent_for(situation):
    assert detect(DETECTOR, *runs(*SILENT[situation])) == []


def test_two_runs_are_too_few_however_often_they_fail():
    assert detect(DETECTOR, *runs(*[("rspec", NO_RSPEC), "bundle exec rspec"] * 4, count=2)) == []


def test_two_programs_that_refuse_one_option_are_not_one_problem():
    refused = "error: unknown option '--json'"
    builders = runs(("yarn why --json", refused), "yarn why", count=2) + runs(
        ("helm ls --json", refused), "helm ls", count=1
    )
    assert detect(DETECTOR, *builders) == []


def test_charges_the_failure_and_the_detour_but_not_other_work_or_the_way_out():
    calls = [("rspec", NO_RSPEC), "gem list rspec", lambda b: b.read("Gemfile"), "bundle exec rspec"]
    [(_, [finding, *_])] = detect(DETECTOR, *runs(*calls))
    assert (finding.steps, finding.claim.steps) == ((1, 2, 4), (1, 2))


def test_a_run_that_found_no_way_out_is_told_the_others():
    builders = runs(("rspec", NO_RSPEC), "bundle exec rspec", count=1) + runs(
        ("rspec -f d", NO_RSPEC), count=2
    )
    [(_, findings)] = detect(DETECTOR, *builders)
    assert {(f.facts.failed, f.facts.error, f.facts.worked) for f in findings} == {
        ("rspec", NO_RSPEC, "bundle exec rspec")
    }
    assert findings[0].subject == failure_of("bash: rspec: command not found").fingerprint


def test_a_signal_survives_storage_and_leaves_out_copied_history():
    [builder] = runs(("rspec", NO_RSPEC), "bundle exec rspec", count=1)
    signal = extract(builder.timeline(), Thresholds())
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(signal), type=Signal) == signal
    assert extract(Timeline(builder.run, inherited={0, 1, 2}), Thresholds()) is None


def batch(script, complaint):
    tool = "/home/ana/.agent/plugins/cache/1.0/triage/bin/list.rb"
    run = RunBuilder().bash(script.format(f"ruby {tool}"), "row\n" * 900 + complaint + "\nrow" * 900)
    return run.bash(f"ruby3 {tool}")


@pytest.mark.parametrize(
    "complaint", ["zsh:2: command not found: ruby", "bash: line 2: ruby: command not found"]
)
def test_a_missing_program_amid_other_output_is_counted_but_the_call_is_not_charged(complaint):
    [(wording, findings)] = detect(
        DETECTOR, *(batch("make rows\n{}\nmake more", complaint) for _ in range(3))
    )
    assert "`ruby …/triage/bin/list.rb` gave" in wording.body
    assert [(each.steps, each.claim.steps) for each in findings] == [((0, 1), ())] * 3


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("make rows\n{} || true", "zsh:2: command not found: ruby"),
        ("make rows\n{}", "12:00 job bash: ruby: command not found"),
        ("make rows\n{}", "zsh:2: command not found: perl"),
    ],
)
def test_a_complaint_that_is_expected_or_only_quoted_is_no_failure(script, complaint):
    assert detect(DETECTOR, *(batch(script, complaint) for _ in range(3))) == []


IDLE = "rspec: no examples matched"


@pytest.mark.parametrize(
    ("after", "outputs", "doubted"),
    [
        ("", [IDLE] * 3, True),
        ("", ["Nothing to do."] * 3, True),
        (" && git status", [f"{IDLE}\nOn branch main"] * 3, True),
        (" && git status", ["3 examples\nnothing to commit"] * 3, False),
        ("", [IDLE, "3 examples", "3 examples"], False),
        ("", ["warning: `should` is deprecated\n3 examples"] * 3, False),
    ],
)
def test_a_way_out_that_mostly_had_nothing_to_do_is_not_said_to_have_worked(after, outputs, doubted):
    builders = runs((f"rspec{after}", NO_RSPEC))
    for builder, output in zip(builders, outputs, strict=True):
        builder.bash(f"bundle exec rspec{after}", output)
    [(wording, _)] = detect(DETECTOR, *builders)
    assert wording.body.endswith(f"ran, but said `{outputs[0].splitlines()[0]}`." if doubted else "worked.")
    assert ("had nothing to do" in wording.suggestion) == doubted
