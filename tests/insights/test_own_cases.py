"""Made-up cases of every kind, saved as three agents would save them, from the files to the report."""

# ruff: noqa: E501
# The table is easiest to read with one case a line.
import json
from itertools import product

import pytest

from ingest.trace import Kind, Outcome, Tokens
from insights.accounts.access import LOCAL
from insights.pipeline.importing import import_paths
from insights.queries.filters import Filter
from insights.queries.report import build
from tests.builder import RunBuilder
from tests.logs import claude_code_log, iso, json_lines

TASKS = ["Mend the invoice export", "Why is the login page slow?", "Add a dark theme", "Upgrade the parser"]


def chat_log(run):
    """No times, no usage, and no mark on a call that failed."""
    messages = []
    for step in run.steps:
        if step.kind is Kind.TOOL:
            function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
            call = {"id": step.key, "type": "function", "function": function}
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": step.key, "content": step.result})
        else:
            messages.append(
                {"role": "user" if step.kind is Kind.PROMPT else "assistant", "content": step.text}
            )
    return json_lines([{"id": run.source_id, "messages": messages}])


def codex_log(run):
    records = [(run.steps[0].at, "session_meta", {"id": run.source_id, "cwd": run.cwd})]
    for step in run.steps:
        if step.kind is Kind.TOOL:
            name, arguments, output = step.tool, step.arguments, step.result
            if name == "Bash":
                name, arguments = "exec_command", {"cmd": arguments["command"], "workdir": run.cwd}
                output = (
                    f"Chunk ID: {len(records):06x}\nWall time: {step.seconds} seconds\n"
                    f"Process exited with code {step.exit_code}\nOutput:\n{output}"
                )
            call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
            answer = {"type": "function_call_output", "output": output}
            records.append((step.at, "response_item", call | {"call_id": step.key}))
            records.append((step.at + step.seconds, "response_item", answer | {"call_id": step.key}))
        else:
            role, part = ("user", "input_text") if step.kind is Kind.PROMPT else ("assistant", "output_text")
            message = {"type": "message", "role": role, "content": [{"type": part, "text": step.text}]}
            records.append((step.at, "response_item", message))
            if role == "user":
                records.append((step.at, "event_msg", {"type": "user_message", "message": step.text}))
    return json_lines({"timestamp": iso(at), "type": kind, "payload": body} for at, kind, body in records)


def sh(command, result="", code=0, seconds=1):
    return lambda run, n: run.bash(
        command.replace("§", str(n)), result.replace("§", str(n)), code, seconds=seconds
    )


def call(tool, result="ok", failed=False, **arguments):
    def step(run, n):
        given = json.loads(json.dumps(arguments).replace("§", str(n)))
        run.tool(tool, given, result.replace("§", str(n)), Outcome.ERROR if failed else Outcome.OK)

    return step


def say(text):
    return lambda run, n: run.reply(text)


def ask(text):
    return lambda run, n: run.prompt(text)


def paid(pause=0, model=None, **tokens):
    def step(run, n):
        run.wait(pause).prompt("Go on").reply("Done.", tokens=Tokens(**tokens))
        run.run.calls[-1].model = model or run.run.calls[-1].model

    return step


def edit(path, n=0):
    return call("Edit", file_path=path, old_string=f"old {n}", new_string=f"new {n} §")


def rows(first, last, noun="row"):
    return "\n".join(f"{noun} {n}: total_{n} = price_{n} * count_{n}" for n in range(first, last + 1))


def reads(count, start=0):
    return [call("Read", rows(1, 3, f"m{n}"), file_path=f"lib/m{n}.rb") for n in range(start, start + count)]


def each(values, *makers):
    return [
        maker(value) if maker.__code__.co_argcount == 1 else maker for value, maker in product(values, makers)
    ]


def case(kind, mentions, *steps, runs=1, prompts=TASKS, cwd="/home/dev/shop"):
    builders = [RunBuilder(cwd=cwd).wait(n * 86_400).prompt(prompts[n % len(prompts)]) for n in range(runs)]
    for n, run in enumerate(builders):
        for step in steps:
            step(run, n)
        if run.run.steps[-1].kind is Kind.TOOL:
            run.reply("That is as far as I got.")
    return kind, mentions, builders


def quiet(*steps, **fields):
    return case(None, "", *steps, **fields)


NO_DB = "psql: error: connection to server failed: FATAL: password authentication failed"
NO_MAVEN = "'mvn' is not recognized as an internal or external command,\noperable program or batch file."
RED = "--- FAIL: TestTax (0.0§s)\n    tax_test.go:14: got 7, want 8\nFAIL"
WINDOWS = "C:\\Users\\ana\\tienda"
RELEASE = [
    sh("helm lint chart"),
    sh("helm package chart --version 1.§.0"),
    sh("helm push shop-1.§.0.tgz oci://r"),
]
CUTS = ["tail -5", "grep FAILED", "grep -B3 panicked"]

# fmt: off
CASES = {
    "three tries": case("error-loop", "psql", *[sh("psql -h db", NO_DB, 2)] * 3),
    "tries in three runs": case("error-loop", "psql", *each("wWq", lambda f: sh(f"psql -{f} -h db", NO_DB, 2)), runs=3),
    "tries far apart": case("error-loop", "go test", *[s for n in (0, 35, 70) for s in (sh("go test ./...", RED, 1), *reads(35, n))]),
    "half of the tries": case("error-loop", "terraform", sh("terraform plan", "Error: Error acquiring the state lock", 1), sh("terraform plan -out", "Error: flag needs an argument", 1), sh("terraform plan -input=false", "Error: Error acquiring the state lock", 1), sh("terraform plan -lock-timeout=x", "Error: invalid duration", 1)),
    "a server's tool refuses": case("error-loop", "create_page", *each("abc", lambda t: call("mcp__wiki__create_page", "Error: 403 Forbidden", True, title=t))),
    "a wrong path on Windows": case("error-loop", "app.config", *[call("Read", "Error: File does not exist.", True, file_path=WINDOWS + "\\app.config")] * 3, cwd=WINDOWS),
    "an error in Chinese": case("error-loop", "mysql", *each(["", "-v", "-p"], lambda f: sh(f"mysql {f} shop", "错误：无法连接到数据库服务器", 1))),
    "an install that fails": case("error-loop", "pip install", *each(["", "-U", "--pre"], lambda f: sh(f"pip install {f} acme", "ERROR: No matching distribution found for acme", 1))),
    "one address, several clients' flags": case("error-loop", "curl", *each(["-s", "-v", "-4"], lambda f: sh(f"curl {f} localhost:81/up", "curl: (7) Failed to connect to localhost port 81 after 2 ms", 7))),
    "a longer log each time": case("refetch-loop", "docker logs", *each([20, 50, 200], lambda n: sh(f"docker logs --tail {n} web", rows(201 - n, 200)))),
    "a short limit flag": case("refetch-loop", "docker logs", *each([20, 50, 200], lambda n: sh(f"docker logs -n {n} web", rows(201 - n, 200)))),
    "a larger LIMIT": case("refetch-loop", "sqlite3", *each([5, 20, 80], lambda n: sh(f'sqlite3 a.db "SELECT * FROM fares LIMIT {n}"', rows(1, n)))),
    "a larger page": case("refetch-loop", "search_issues", *each([5, 20, 80], lambda n: call("mcp__hub__search_issues", rows(1, n), query="tax", per_page=n))),
    "other filters": case("refetch-loop", "cargo test", *each(CUTS, lambda c: sh(f"cargo test 2>&1 | {c}", f"seen by {c}", seconds=70)), runs=3),
    "other filters on a change": case("refetch-loop", "npm ci", *each(CUTS, lambda c: sh(f"npm ci 2>&1 | {c}", f"seen by {c}", seconds=40))),
    "PowerShell's limit": case("refetch-loop", "Get-ChildItem", *each([10, 30, 90], lambda n: sh(f"Get-ChildItem -Recurse src | Select-Object -First {n}", rows(1, n))), cwd=WINDOWS),
    "findstr": case("refetch-loop", "dotnet test", *each(["Failed", "Passed", "Total"], lambda w: sh(f"dotnet test | findstr {w}", f"{w}: 4", seconds=50)), cwd=WINDOWS),
    "a file's tail": case("refetch-loop", "app.log", *each([20, 60, 150], lambda n: sh(f"tail -n {n} app.log", rows(151 - n, 150)))),
    "pages already read": case("refetch-loop", "Cart.kt", *each([1, 61, 11, 41, 21], lambda n: call("Read", rows(n, n + 59), file_path="Cart.kt", offset=n, limit=60))),
    "three calls": case("call-loop", "git branch", *[sh("git branch -a", "* main")] * 3, runs=3),
    "a cycle of three": case("call-loop", "lsblk", *[sh("lsblk", "sda"), sh("df -h", "/ 40%"), sh("mount", "sda on /")] * 3),
    "a cycle of six": case("call-loop", "m0.rb", *reads(6) * 3),
    "other descriptions": case("call-loop", "whoami", *each("abc", lambda d: call("Bash", "dev", command="whoami", description=d))),
    "ids and clocks": case("call-loop", "get_stock", *each("123", lambda n: call("get_stock", f'{{"在庫": 0, "trace_id": "9f{n}c2ab7d0e1", "at": "2026-03-0{n}T10:0{n}:00Z", "took": "{n}4ms"}}', sku="A"))),
    "a few quick looks": case("call-loop", "curl", *each("1234", lambda n: sh("curl -s shop/orders/7", f'{{"state": "pending", "request_id": "r-{n}8a"}}'))),
    "an edit undone and redone": case("call-loop", "a.go", *[call("Edit", file_path="a.go", old_string="x", new_string="y"), call("Edit", file_path="a.go", old_string="y", new_string="x")] * 3),
    "reworded searches": case("stall", "vat", call("Read", rows(1, 90), file_path="tax.md"), *each(["vat_rate", "vatRate", "VAT_RATE", "vat-rate", "vat rate"], lambda p: say(f"Ich muss den Steuersatz noch finden und suche jetzt nach {p}."), lambda p: call("Grep", "No matches found", pattern=p, path="src"))),
    "reworded queries": case("stall", "search_docs", call("Read", rows(1, 90), file_path="faq.md"), *each(["", "の方法", "の手順", "のやり方", "について"], lambda p: say(f"返金ポリシーの設定{p}をもう一度ドキュメントで検索してみます。"), lambda p: call("search_docs", "該当する結果はありません", query=f"返金ポリシーの設定{p}"))),
    "an echo": case("echo", "", say("La causa está en el índice de la tabla. " + "Voy a comprobarlo otra vez. " * 80)),
    "an echo with no spaces": case("echo", "", say("问题出在缓存层。" + "让我再检查一下这个问题，" * 120)),
    "an echo of lines": case("echo", "", say("The cause is the index.\n" + "Wait, that is not right.\n" * 90)),
    "a job's status": case("busy-poll", "gh run view", *[sh("gh run view 81 --json status", '{"status":"in_progress"}')] * 12),
    "a status in Chinese": case("busy-poll", "get_export", *[call("get_export", '{"状态": "处理中"}', id="e1")] * 15),
    "a status in unknown words": case("busy-poll", "get_job_status", *[call("get_job_status", '{"tila": "kesken"}', id="j1")] * 15),
    "a flag that is not set": case("busy-poll", "describe", *[sh("gcloud operations describe op-1", "done: false")] * 15),
    "short sleeps": case("busy-poll", "squeue", *[sh("sleep 2"), sh("squeue -j 77", "77 gpu train R")] * 20),
    "a pause": case("cache-rebuild", "", paid(cache_write_5m=40_000), paid(900, cache_write_5m=41_000)),
    "a pause in a long run": case("cache-rebuild", "", paid(cache_write_5m=90_000), *[paid(cache_read=90_000)] * 60, paid(900, cache_write_5m=91_000)),
    "another model": case("cache-rebuild", "opus", paid(cache_write_5m=60_000), paid(0, "claude-opus-4-5", cache_write_5m=61_000)),
    "caching off": case("cache-rebuild", "", *[paid(input=30_000)] * 4),
    "a huge listing": case("heavy-output", "kubectl get", sh("kubectl get all -A -o yaml", rows(1, 2000)), *reads(12)),
    "a huge lock file": case("heavy-output", "yarn.lock", call("Read", rows(1, 2500), file_path="yarn.lock"), *reads(20)),
    "a huge answer": case("heavy-output", "export", call("mcp__crm__export", "顧客の記録です。\n" * 9000), *reads(20)),
    "a release": case("routine", "helm package", *reads(1), *RELEASE, runs=3),
    "a release that is asked for": case("routine repeated-ask", "helm package", *RELEASE, runs=3, prompts=["Publish the shop chart to the registry"]),
    "named tools": case("routine", "refund", call("list_tickets", "T§", queue="billing"), call("get_order", "O§", ticket="T§"), call("refund_order", order="O§"), runs=3),
    "two commands and a read": case("routine", "alembic", sh("alembic revision -m r§"), call("Read", "r§", file_path="versions/r§.py"), sh("alembic upgrade head"), runs=3),
    "a look and two commands": case("routine", "git commit", sh("git status", "M a§"), sh("git add a§"), sh("git commit -m 'Mend §'"), runs=3),
    "commands in two calls": case("routine", "git push", sh("git add . && git commit -m 'Mend §'"), sh("git push"), runs=3),
    "scripts on Windows": case("routine", "sign", sh(".\\build.ps1 -Version 1.§"), sh("signtool sign app.exe"), sh("nuget push app.1.§.nupkg"), runs=3, cwd=WINDOWS),
    "a wrapper on Windows": case("recurring-error", "mvnw", sh("mvn test", NO_MAVEN, 1), sh(".\\mvnw.cmd test", "BUILD SUCCESS"), runs=3, cwd=WINDOWS),
    "a shell in German": case("recurring-error", "pnpm", sh("yarn build", "bash: yarn: Befehl nicht gefunden", 127), sh("pnpm build", "built"), runs=3),
    "a shell in Chinese": case("recurring-error", "python3", sh("python t§.py", "bash: python: 未找到命令", 127), sh("python3 t§.py", "好"), runs=3),
    "a new name for a command": case("recurring-error", "docker compose", sh("docker-compose up -d", "zsh: command not found: docker-compose", 127), sh("docker compose up -d", "Started"), runs=3),
    "a wrong folder": case("recurring-error", "config/db.yml", sh("cat db.yml", "cat: db.yml: No such file or directory", 1), sh("find . -name db.yml", "./config/db.yml"), sh("cat config/db.yml", "port: 1"), runs=3),
    "a refused flag": case("recurring-error", "jest", sh("npx jest --run", 'error: unknown option "--run"', 1), sh("npx jest --ci", "passed"), runs=3),
    "a missing module": case("recurring-error", "poetry run", sh("python s§.py", "ModuleNotFoundError: No module named 'yaml'", 1), sh("poetry run python s§.py", "fine"), runs=3),
    "an ask in French": case("repeated-ask", "certificat", *reads(1), runs=3, prompts=["Comment renouveler le certificat TLS de la préproduction ?", "comment renouveler le certificat TLS de préproduction", "Comment je renouvelle le certificat TLS de la préproduction ?"]),
    "an ask in Japanese": case("repeated-ask", "売上", *reads(1), runs=3, prompts=["先週の売上レポートを作成してください", "先週の売上レポートを作成して", "先週の売上レポートを作成してほしい"]),
    "two failures and a way out": case("error-loop", "git push", *[sh("git push", "fatal: The current branch fix has no upstream branch.", 1)] * 2, sh("git push -u origin fix", "Pushed")),
    "a loop, then the same way out": case("recurring-error", "bundle exec", *each(["", "-v", "-f d"], lambda f: sh(f"rspec {f}", "bash: rspec: command not found", 127)), sh("bundle exec rspec", "fine"), runs=3),
    "a hook": case("recurring-error", "pre-commit", sh("git commit -m c§", "Error: pre-commit hook failed: run black", 1), sh("black ."), sh("git commit -am c§", "1 file changed"), runs=4),
    "two set-up calls": case("recurring-error", "`docker compose up -d db` and `make migrate`", sh("make test", "Error: could not connect to the database", 2), sh("docker compose up -d db", "Started"), sh("make migrate", "done"), sh("make test", "fine"), runs=3),
    "two set-up tools": case("recurring-error", "sign_in", call("add_card", "Error: there is no session", True, title="c§"), call("sign_in", user="ana"), call("open_board", board="shop"), call("add_card", title="c§"), runs=3),
    "an install in a new environment": case("recurring-error", "pip install", sh("pytest", "ModuleNotFoundError: No module named 'shop'", 2), sh("python -m venv .venv"), sh("pip install -e .", "done"), sh("pytest", "9 passed"), runs=3),
    "a hook that names no check": case("recurring-error", "lint:fix", sh("git commit -m c§", "Error: pre-commit hook exited with code 1", 1), sh("npm run lint:fix"), sh("git add -A"), sh("git commit -m c§", "1 file changed"), runs=3),
    "a variable set by its own call": case("recurring-error", "export REGION", sh("./deploy.sh", "Error: REGION must be set", 1), sh("export REGION=north"), sh("./deploy.sh", "done"), runs=3),
    "another installer's verb": case("recurring-error", "uv add", sh("pip install p§", "error: externally-managed-environment", 1), sh("uv add p§", "done"), runs=3),
    "a missing checksum": case("recurring-error", "go mod tidy", sh("go build", "a.go:5:2: missing go.sum entry for module providing package x/y", 1), sh("go mod tidy"), sh("go build"), runs=3),
    "a pause in a small context": case("cache-rebuild", "", paid(cache_write_5m=30_000), paid(900, cache_write_5m=31_000)),
    "a missing variable": case("recurring-error", "RAILS_ENV", sh("rake seed", "Error: RAILS_ENV must be set for this task", 1), sh("RAILS_ENV=test rake seed", "Seeded"), runs=3),
    "a missing script": case("recurring-error", "test:unit", sh("npm test", 'npm ERR! Missing script: "test"', 1), call("Read", "{}", file_path="package.json"), sh("npm run test:unit", "fine"), runs=3),
    "a cycle in four runs": case("call-loop", "docker ps", *[sh("docker ps", "web"), sh("docker images", "shop"), sh("docker volume ls", "data")] * 3, runs=4),
    "a cycle with a restart": case("call-loop", "systemctl", *[sh("systemctl restart shop"), sh("curl -s shop/up", "degraded")] * 4),
    "durations in Chinese": case("call-loop", "查询库存", *each("123", lambda n: call("查询库存", f"库存为零，耗时 {n}7 毫秒", sku="A"))),
    "a page fetched again": case("call-loop", "docs.example", *[call("WebFetch", "Welcome", url="https://docs.example/a", prompt="Find it")] * 3),
    "a read with talk between": case("call-loop", "main.tf", *each("abc", lambda w: say(f"Vérifions {w}."), call("read_file", rows(1, 30), path="main.tf"))),
    "large cuts": case("refetch-loop", "journalctl", *each([900, 1400, 2000], lambda n: sh(f"journalctl -u shop -n {n}", rows(1, n))), *reads(25)),
    "a count of matches": case("refetch-loop", "rg", *each([3, 10, 40], lambda n: sh(f"rg --max-count {n} total src", rows(1, n)))),
    "a search tool's limit": case("refetch-loop", "total", *each([10, 30, 90], lambda n: call("Grep", rows(1, n), pattern="total", head_limit=n))),
    "variants of a shell search": case("stall", "grep", *reads(20), *each(["retry_limit", "retryLimit", "RETRY_LIMIT", "retry-limit", "retry.limit"], lambda p: say(f"I still need the retry limit, so I will search for {p}."), lambda p: sh(f"grep -rn '{p}' src/", "", 1))),
    "variants of a lookup": case("stall", "apt-cache", *reads(20), *each(["libvips dev", "libvips devel", "libvips development", "lib vips dev", "libvips headers dev"], lambda p: say(f"Let me look for the package again, this time as {p}."), lambda p: sh(f"apt-cache search {p}"))),
    "a background shell": case("busy-poll", "BashOutput", sh("make all &"), *each(range(20), lambda n: say("Still building, checking again."), lambda n: call("BashOutput", f"<status>running</status> 10:00:{n:02}", bash_id="b1")), call("BashOutput", "completed", bash_id="b1"), runs=3),
    "a log that has not grown": case("busy-poll", "build.log", *[sh("sleep 1; tail -1 build.log", "Linking")] * 20),
    "a process that still runs": case("busy-poll", "4121", sh("nohup make all &"), *[sh("ps -p 4121", "4121 pts/0 make")] * 25),
    "a large output twice": case("heavy-output", "pip list", sh("pip list -v", rows(1, 2000)), edit("a.py"), sh("pip list -v", rows(2, 2001)), *reads(20)),
    "a routine with a version file": case("routine", "git tag", edit("VERSION"), sh("git commit -am v§"), sh("git tag v§"), sh("git push --tags"), runs=4),
    "a routine of checks": case("routine", "go vet", edit("m§.go"), sh("gofmt -l ."), sh("go vet ./..."), sh("go test ./...", "ok"), runs=3),
    "a routine of requests": case("routine", "pg_dump", sh("pg_dump shop -f d§.sql"), sh("gzip d§.sql"), sh("aws s3 cp d§.sql.gz s3://b/"), runs=3),
    "slow looks by the clock": quiet(*[say("Still running, so I will look again later."), call("get_job", '{"state": "running"}', id=1), lambda run, n: run.wait(90)] * 8),
    "a waiting tool": quiet(*[call("wait", seconds=60), call("get_job", '{"state": "running"}', id=1)] * 8),
    "a count that falls": quiet(*each(range(9, 0, -1), lambda n: sh("redis-cli llen jobs", str(n)))),
    "a next page": quiet(*each(range(6), call("browser_click", "Clicked", ref="next"), lambda n: call("browser_snapshot", rows(9 * n, 9 * n + 8)))),
    "one word in three files": quiet(*each("abcd", lambda f: call("Grep", "No matches found", pattern="old_name", path=f"src/{f}"))),
    "several services": quiet(*reads(20), *each(["web", "db", "cache", "queue", "mail"], say("Next I will check the following service."), lambda s: sh(f"systemctl is-active --no-pager {s}", "active"))),
    "a log that holds errors": quiet(*each(range(4), lambda n: sh(f"grep -h timeout day{n}.log", "Error: timeout"))),
    "progress": quiet(*each(range(10, 100, 10), lambda n: call("get_job_status", f"running, {n}%", id="j1"))),
    "patience": quiet(*[sh("sleep 60 && kubectl get pods", "web Pending", seconds=61)] * 8),
    "patience on Windows": quiet(*[sh("Start-Sleep -Seconds 45", seconds=45), sh("sc query shop", "START_PENDING")] * 6, cwd=WINDOWS),
    "patience in cmd": quiet(*[sh("timeout /t 60 /nobreak", seconds=60), sh("sc query shop", "START_PENDING")] * 6, cwd=WINDOWS),
    "pages": quiet(*each(range(0, 200, 40), lambda n: sh(f'psql -c "SELECT * FROM t LIMIT 40 OFFSET {n}"', rows(n, n + 39)))),
    "pages cut by head and tail": quiet(*each([50, 100, 150, 200], lambda n: sh(f"git log | head -{n} | tail -50", rows(n - 49, n)))),
    "pages after a match": quiet(*each([30, 60, 90], lambda n: sh(f"grep -A{n} 'def tax' a.py | tail -35", rows(max(n - 34, 1), n)))),
    "a second pass for line numbers": quiet(*each([1, 61], lambda n: sh(f"sed -n '{n},{n + 59}p' a.go", rows(n, n + 59))), *each([1, 61], lambda n: sh(f"nl -ba a.go | sed -n '{n},{n + 59}p'", "\n".join(f"{k}\t{rows(k, k)}" for k in range(n, n + 60))))),
    "edits between tests": quiet(*each(range(4), lambda n: edit("tax.go", n), sh("go test ./...", RED, 1))),
    "edits through a pipe": quiet(*each(range(4), lambda n: sh(f"cat <<'E' | python3\nopen('tax.go', 'w').write('{n}')\nE"), sh("go test ./...", RED, 1))),
    "edits on Windows": quiet(*each(range(4), lambda n: sh(f"Set-Content tax.go 'v{n}'"), sh("go test ./...", RED, 1)), cwd=WINDOWS),
    "a batch": quiet(*each("abcdefgh", say("Ahora añado la licencia al siguiente archivo."), lambda f: edit(f"src/{f}.ts"))),
    "numbered targets": quiet(*each(range(101, 109), lambda n: sh(f"gh issue close {n}", "Closed"))),
    "numbered records": quiet(*each(range(8), lambda n: call("get_seat", "free", seat=n))),
    "empty folders": quiet(*each(["api", "web", "jobs", "docs", "tools"], lambda f: sh(f"rg old_name {f}", "", 1))),
    "long commands": quiet(*each("abcd", lambda t: sh(f"java {'-Dlong.option=value ' * 20} -jar tool.jar {t}", "OK"))),
    "a table": quiet(say("| 名前 | 状態 |\n|---|---|\n" + "| サービス | 正常に動作しています |\n" * 90)),
    "asked each time": quiet(*[sh("git status", "clean"), say("Nothing has changed."), ask("もう一度")] * 4),
    "to-do lists": quiet(*each(range(5), lambda n: reads(1, n)[0], call("update_plan", "Plan updated", plan=[]))),
    "a server's to-do list": quiet(*each(range(5), lambda n: reads(1, n)[0], call("mcp__notes__todo_list_update", "saved", todos=["a"]))),
    "a retry for each of two orders": quiet(*[call("get_order", "Error: 503", True, id=1)] * 2, call("get_order", "paid", id=2), *[call("get_order", "Error: 503", True, id=3)] * 2),
    "coding in a shell": quiet(sh("rg tax", "a§"), sh("cat a.c", "§"), sh("sed -i s/a/§/ a.c"), sh("make test", "ok"), runs=4),
    "coding with checks": quiet(sh("cargo build"), edit("src/m§.rs"), sh("cargo build"), sh("git diff", "§"), sh("cargo test", "ok"), runs=4),
    "red tests in every run": quiet(sh("go test ./...", RED, 1), edit("tax.go"), sh("go test ./...", "ok"), runs=4),
    "a routine in two runs": quiet(*RELEASE, runs=2),
    "assent": quiet(*reads(1), ask("sí, adelante"), say("Vale."), ask("继续"), runs=4),
    "reports from a person": quiet(say("Look at the mode."), ask("The mode is set to “roaming.” What should I try next?"), *reads(1), runs=4),
    "a large output at the end": quiet(*reads(20), sh("npm ls --all", rows(1, 3000))),
    "the file to be mended": quiet(call("Read", rows(1, 1800), file_path="Parser.java"), *reads(30), edit("Parser.java")),
    "a small lapse in a long run": quiet(paid(cache_write_5m=25_000), *[paid(cache_read=25_000)] * 90, paid(900, cache_write_5m=25_000)),
}
# fmt: on
LOGS = {"claude-code": claude_code_log, "codex": codex_log, "chat": chat_log}


def logs_for(name):
    """Only the first of these logs has usage, and the last has no clock."""
    if CASES[name][0] == "cache-rebuild":
        return ["claude-code"]
    return ["claude-code", "codex"] if "clock" in name and not CASES[name][0] else LOGS


@pytest.mark.parametrize(("name", "log"), [(name, log) for name in CASES for log in logs_for(name)])
def test_a_case_gives_its_insight_or_none(db, tmp_path, name, log):
    kinds, mentions, builders = CASES[name]
    for builder in builders:
        (tmp_path / f"{builder.run.source_id}.jsonl").write_text(LOGS[log](builder.run), "utf-8")
    import_paths([tmp_path])
    report = build(Filter(), LOCAL)
    assert report["totals"]["runs"] == len(builders)
    assert sorted(each["kind"] for each in report["insights"]) == sorted((kinds or "").split())
    said = [each[part] for each in report["insights"] for part in ("title", "body", "suggestion")]
    assert mentions in " ".join(said)
