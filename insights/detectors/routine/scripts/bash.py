"""Write a plan as a Bash script."""

import re
from collections.abc import Iterator, Sequence

from insights.detectors.routine.scripts.parameters import Parameter
from insights.detectors.routine.scripts.plan import Command, Plan
from insights.detectors.routine.scripts.words import LIVE, ROOT, in_double_quotes, live, quote, variable
from insights.text.quoting import inert

# What ShellCheck says of commands that are right as they stand: files that it cannot follow, text that is
# meant literally, and style that is the agent's own.
_EXPECTED = {
    r"(?m)^ *(source|\.) ": "SC1090,SC1091",
    "[‘’“”]": "SC1111",
    r'"~': "SC2088",
    r"\bssh ": "SC2029",
    r"\becho .*\\\\": "SC2028",
    r"\brm .*\$\{": "SC2115",
    r" \| ": "SC2002,SC2009,SC2010,SC2011,SC2012,SC2038,SC2126",
    r" >>? ": "SC2024,SC2094,SC2129",
    r"\b[ef]grep |\bwhich ": "SC2196,SC2197,SC2230",
}
_OPTIONS = """\
dry_run=false
given=()
for item in "$@"; do
  case "$item" in
    --dry-run) dry_run=true ;;
    -h | --help) echo "$usage"; exit 0 ;;
    *) given+=("$item") ;;
  esac
done"""


def usage(parameters: Sequence[Parameter]) -> str:
    """Write the arguments of the usage line.

    The last list takes the remaining arguments. Any other is one argument, with spaces in it.
    """
    words = []
    for each in parameters:
        name = each.name.upper()
        if each.many and each is parameters[-1]:
            words.append(f"[{name}...]" if each.optional else f"{name}...")
        else:
            words.append(f"'{name}'" if each.many else name)
    return " ".join(["[--dry-run]", *words])


def environment(plan: Plan) -> list[str]:
    """List the variables that must be set for the script to run."""
    text = "\n".join(" ".join(command.words) for command in plan.commands)
    read = re.findall(rf"{LIVE}\$\{{([A-Z_][A-Z\d_]*)\}}{LIVE}", text)
    return sorted(set(read) - {"HOME", "PWD", "PATH", *re.findall(r"(?m)^export (\w+)=", text)})


def script(name: str, plan: Plan, cautions: Sequence[str]) -> str:
    commands = "\n".join(_looped(each, " ".join(map(quote, each.words))) for each in plan.commands)
    expected = ",".join(codes for pattern, codes in _EXPECTED.items() if re.search(pattern, commands))
    shown = [_looped(each, f"printf '%s\\n' {_shown(each)}") for each in plan.commands]
    lines = [
        "#!/usr/bin/env bash",
        "# Written by Wheelspin from steps that agents kept repeating. Run it from the project's folder.",
        *(f"# {inert(caution)}" for caution in cautions),
        "# With --dry-run it prints the commands, and runs none.",
    ]
    if expected:
        lines.append(f"# shellcheck disable={expected}")
    lines += [
        "set -eo pipefail",
        "",
        f'usage="Usage: {name} {usage(plan.parameters)}"',
        _OPTIONS,
        *_arguments(plan.parameters),
    ]
    if any(ROOT in word for each in plan.commands for word in each.words):
        lines.append("root=$PWD")
    lines += [
        "",
        'if "$dry_run"; then',
        *(f"  {line}" for line in shown),
        "  exit 0",
        "fi",
        "",
        *(f': "${{{each}:?must be set}}"' for each in environment(plan)),
        """trap 'echo "Stopped at: $BASH_COMMAND" >&2' ERR""",
        commands,
    ]
    return "\n".join(lines) + "\n"


def _arguments(parameters: Sequence[Parameter]) -> Iterator[str]:
    rest = parameters[-1] if parameters and parameters[-1].many else None
    fixed = parameters[:-1] if rest else parameters
    wrong = [
        f"${{#given[@]}} -lt {len(fixed) + (not rest.optional)}"
        if rest
        else f"${{#given[@]}} -ne {len(fixed)}"
    ]
    # An empty value, or one that looks like an option, would make a command do something else.
    wrong += [f"${{given[{i}]}} != [!-]*" for i, each in enumerate(fixed) if not each.many]
    if fixed or not (rest and rest.optional):
        yield f'if [[ {" || ".join(wrong)} ]]; then\n  echo "$usage" >&2\n  exit 2\nfi'
    for i, each in enumerate(fixed):
        yield f'read -ra {each.name} <<<"${{given[{i}]}}"' if each.many else f"{each.name}=${{given[{i}]}}"
    if rest:
        yield f'{rest.name}=("${{given[@]:{len(fixed)}}}")'


def _looped(command: Command, text: str) -> str:
    return f'for item in "${{{command.for_each}[@]}}"; do {text}; done' if command.for_each else text


def _shown(command: Command) -> str:
    """Quote a command for a dry run. Parameters are filled in, but not variables, which may be secret."""
    text = " ".join(f"'{word}'" if " " in word else word for word in command.words)
    pieces = text.split(LIVE)
    pieces[1::2] = [live(p.replace("[@]", "[*]")) if re.match(r"\$\{[a-z]", p) else p for p in pieces[1::2]]
    return in_double_quotes("".join(pieces))


def outline(command: Command) -> str:
    """Write a command for a reader, with `<name>` for each parameter."""
    words = (word.replace(variable("item"), variable(command.for_each)) for word in command.words)
    return re.sub(
        r'"([\w.:/-]*<\w+>[\w.:/-]*)"', r"\1", " ".join(quote(_placeholders(word)) for word in words)
    )


def _placeholders(word: str) -> str:
    return re.sub(rf"{LIVE}\$\{{([a-z]\w*)(?:\[@\])?\}}{LIVE}", r"<\1>", word)
