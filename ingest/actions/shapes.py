"""The stable part of a command: its program and subcommands, without versions, files and messages."""

import re


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They run the rest of the line, and add nothing to what it is.
_WRAPPERS = names("sudo env time timeout gtimeout nohup nice exec command stdbuf xargs caffeinate setsid &")
# They run another program too, but calling it without them is a common mistake, so they count.
_RUNNERS = {
    *("npx", "bunx", "uvx", "pnpx", "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run"),
    *("pipx run", "conda run", "pixi run", "bundle exec", "pnpm exec", "pnpm dlx", "npm exec", "yarn dlx"),
    *("mise exec", "bun x"),
}
_INTERPRETERS = names("python node bash sh zsh ruby perl php tsx ts-node Rscript lua pwsh powershell")
_INLINE = names("-c -e -E -p -r --eval -Command")
# Their first argument is data, though it may look like a subcommand.
_NO_SUBCOMMAND = names("""
    cd pushd echo printf cat ls rm cp mv mkdir rmdir touch chmod chown ln kill pkill killall pgrep ps which
    type ssh scp rsync curl wget ping dig nslookup nc tar zip unzip gzip gunzip diff cmp pytest py.test jest
    mypy pyright tsc eslint prettier black isort flake8 pylint rspec phpunit gofmt gcc g++ cc clang javac
    java rustc jq yq awk sed grep rg find sort uniq tr cut wc du df stat file open man psql mysql sqlite3
    export unset source . sleep date test tee patch head tail lsof printenv shellcheck strings xxd od unittest
    basename dirname realpath readlink mktemp read set wait whereis tree venv py_compile gdb objdump cmake
    sphinx-build
""")
# Programs whose subcommands have subcommands: any of them, or only these.
_NESTED = names("gh glab aws gcloud az")
_GROUPS = names("""
    run run-script compose stash worktree remote submodule mod tool pip workspace container image volume
    network rollout config dep
""")
_VALUED = names("""
    -C -c -R -f -p -u -n -I -k -s --git-dir --work-tree --repo --prefix --cwd --dir --directory --project
    --filter --workspace --file --with --python --extra --group --package --from --namespace --context
    --profile --region --manifest-path --env-file --config --session -F -w -W -X
""")
_SUBCOMMAND = re.compile(r"[a-z][a-zA-Z]*+(?:\d[a-z]++)?(?>[-_:][a-zA-Z][a-zA-Z\d]*+)*+")
_TASK = re.compile(r"[a-z][a-z._]*+")  # mix ecto.migrate
_PROGRAM = re.compile(r"(python|pip)[\d.]*+(?:\.?exe)?|py|(.+)\.exe")
_WRAPPER_ARGUMENT = re.compile(r"-|\d|\w+=|\{\}")
# Runners can be stacked without end; real commands have two or three.
_DEEPEST = 4


def program(word: str) -> str:
    """Name the program that a word calls, without its folder, its version or `.exe`."""
    if word.isalpha() and not word.endswith(("py", "exe")):
        return word
    name = word.replace("\\", "/").rpartition("/")[2]
    match = _PROGRAM.fullmatch(name)
    return match[1] or match[2] or "python" if match else name


def unwrapped(words: list[str]) -> list[str]:
    """Give a command's words without `sudo`, `timeout 30` and the like."""
    start = 0
    while start < len(words) - 1 and words[start] in _WRAPPERS and words[start + 1] not in ("-v", "/t", "/T"):
        start += 1
        while start < len(words) - 1 and _WRAPPER_ARGUMENT.match(words[start]):
            start += 2 if words[start] in ("-u", "-s") else 1
    return words[start:] or words


def _after_options(words: list[str]) -> list[str]:
    start = 0
    while start < len(words) and words[start].startswith(("-", "+")):
        start += 2 if words[start] in _VALUED else 1
    return words[start:]


def shape_of(words: list[str]) -> tuple[str, str]:
    """The shape, and its end without runners: "uv run ruff format" and "ruff format"."""
    runners: list[str] = []
    while True:
        shape, rest = _outermost(words)
        if not rest or len(runners) == _DEEPEST:
            return " ".join([*runners, shape]), shape
        runners.append(shape)
        words = rest


def _outermost(words: list[str]) -> tuple[str, list[str]]:
    """The shape of the first program, and the command that it runs, if it is a runner."""
    name = program(words[0]).partition("@")[0] or words[0]
    if name in _NO_SUBCOMMAND:
        return name, []
    rest = _after_options(words[1:])
    if name in _INTERPRETERS:
        for index, word in enumerate(words[1:4], 1):
            if word == "-m":
                return f"{name} -m", words[index + 1 :]
            if word in _INLINE or word in ("--test", "--version"):
                return f"{name} {word}", []
            if word == "-":
                return name, []
            if not word.startswith("-"):
                break
        if not rest:
            return name, []
        name, rest = f"{name} {program(rest[0])}", rest[1:]
        if not name.endswith(("manage.py", "setup.py", "artisan")):
            return name, []
    if name in _RUNNERS:
        return name, rest
    if not rest:
        return (f"{name} --version" if "--version" in words else name), []
    script = "." in program(words[0]) and " " not in name
    if script or not (_TASK if name == "mix" else _SUBCOMMAND).fullmatch(rest[0]):
        return name, []
    shape, following = f"{name} {rest[0]}", _after_options(rest[1:])
    if shape in _RUNNERS:
        return shape, following
    nested = (name in _NESTED or rest[0] in _GROUPS) and shape not in ("docker run", "go run", "gh api")
    if nested and following and _SUBCOMMAND.fullmatch(following[0]):
        return f"{shape} {following[0]}", []
    return shape, []
