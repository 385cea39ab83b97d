"""Write a plan as a Bash script."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ingest.lazy import lazy
from insights.detectors.routine.scripts.commands import PARAMETER, Command, Part, Plan
from insights.detectors.routine.scripts.parameters import Parameter
from insights.detectors.routine.scripts.words import (
    GLOB,
    LIVE,
    ROOT,
    in_double_quotes,
    is_operator,
    quote,
    variable,
)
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
_SHOW = r"""
# Print a command, with quotes around each argument that needs them.
show() {
  local word words=() apostrophe="'\''"
  for word in "$@"; do
    if [[ -z $word || $word == *[![:alnum:]@%+=:,./_-]* ]]; then word=\'${word//\'/"$apostrophe"}\'; fi
    words+=("$word")
  done
  printf '%s\n' "${words[*]}"
}"""
_ENVIRONMENT = lazy(rf"{LIVE}\$\{{(?!(?:HOME|PWD)\}})([A-Z_][A-Z\d_]*)\}}{LIVE}")


def usage(plan: Plan) -> str:
    """Write the arguments of the usage line."""
    return " ".join(["[--dry-run]", *map(_synopsis, plan.as_given)])


def _synopsis(parameter: Parameter) -> str:
    text = parameter.flag if parameter.switch else f"{parameter.flag} {parameter.name.upper()}".strip()
    dots = "..." * parameter.many
    if parameter.flag:
        return f"[{text}]{dots}" if parameter.optional else f"{text}{dots}"
    return f"[{text}{dots}]" if parameter.optional else f"{text}{dots}"


def environment(plan: Plan) -> list[str]:
    """List the variables that must be set for the script to run."""
    text = "\n".join(" ".join((*command.words, command.folder)) for command in plan.commands)
    return sorted(set(_ENVIRONMENT.findall(text)) - {"PATH", *re.findall(r"(?m)^export (\w+)=", text)})


def script(name: str, plan: Plan, cautions: Sequence[str]) -> str:
    every = list(_with_moves(plan.commands))
    commands = "\n".join(_looped(each, " ".join(map(_written, each.parts))) for each in every)
    expected = ",".join(codes for pattern, codes in _EXPECTED.items() if re.search(pattern, commands))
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
        f'usage="Usage: {name} {usage(plan)}"',
        *_options(plan),
        *_arguments(plan),
    ]
    if any(ROOT in word for each in every for word in each.words):
        lines.append("root=$PWD")
    shown = [f"  {_looped(each, _shown(each))}" for each in every]
    lines += [
        *([_SHOW] if any("show " in line for line in shown) else []),
        "",
        'if "$dry_run"; then',
        *shown,
        "  exit 0",
        "fi",
        "",
        *(f': "${{{each}:?must be set}}"' for each in environment(plan)),
        """trap 'echo "Stopped at: $BASH_COMMAND" >&2' ERR""",
        commands,
    ]
    return "\n".join(lines) + "\n"


def same_work(one: str, other: str) -> bool:
    """Whether two scripts, of this release or an earlier one, have the same usage line and commands."""
    first, second = (re.findall(r"(?m)^usage=.*|^trap (?s:.*)", text) for text in (one, other))
    return len(first) > 1 and first == second


def _with_moves(commands: Sequence[Command]) -> Iterator[Command]:
    """Put a `cd` before each command that ran in another folder than the one before it."""
    here = "."
    for each in commands:
        if each.folder != here:
            here = each.folder
            path = here if each.is_outside else ROOT if here == "." else f"{ROOT}/{here}"
            yield Command(each.step, here, each.is_outside, (Part(("cd", path)),))
        yield each


def _options(plan: Plan) -> Iterator[str]:
    """Read the options. Any other word with a dash first would make a command do something else."""
    flagged = [each for each in plan.parameters if each.flag]
    yield """refuse() { echo "$usage" >&2; exit 2; }"""
    yield "dry_run=false"
    yield "given=()"
    yield from (f"{each.name}=()" if each.many else f'{each.name}=""' for each in flagged)
    yield 'while [[ $# -gt 0 ]]; do\n  case "$1" in'
    yield "    --dry-run) dry_run=true ;;"
    yield '    -h | --help) echo "$usage"; exit 0 ;;'
    for each in flagged:
        take = f'{each.name}+=("$2")' if each.many else f"{each.name}=$2"
        action = f"{each.name}=yes" if each.switch else f"[[ $2 == [!-]* ]] || refuse; {take}; shift"
        yield f"    {each.flag}) {action} ;;"
    listed = (
        word for each in plan.positional if each.many for words in each.values.values() for word in words
    )
    dashed = {word for word in listed if re.fullmatch(r"-[\w-]+", word)} - {each.flag for each in flagged}
    yield '    --) given+=("${@:2}"); break ;;'
    yield f"""    {" | ".join([*sorted(dashed), "[!-]*"])}) given+=("$1") ;;"""
    yield "    *) refuse ;;\n  esac\n  shift\ndone"


def _arguments(plan: Plan) -> Iterator[str]:
    needed = sum(not each.optional for each in plan.positional)
    if not any(each.many for each in plan.positional):
        yield f"[[ ${{#given[@]}} -eq {needed} ]] || refuse"
    elif needed:
        yield f"[[ ${{#given[@]}} -ge {needed} ]] || refuse"
    for at, each in enumerate(plan.positional):
        yield f'{each.name}=("${{given[@]:{at}}}")' if each.many else f"{each.name}=${{given[{at}]:?}}"
    for each in plan.parameters:
        if each.flag and not each.optional:
            yield f"[[ ${{#{each.name}[@]}} -gt 0 ]] || refuse"


def _written(part: Part) -> str:
    text = " ".join(map(quote, part.words))
    if not part.when or part.words == (variable(f"{part.when}[@]"),):
        return text
    is_list = variable(f"{part.when}[@]") in part.words
    return f"${{{part.when}{'[0]' * is_list}:+{text}}}"


def _looped(command: Command, text: str) -> str:
    return f'for item in "${{{command.for_each}[@]}}"; do {text}; done' if command.for_each else text


def _shown(command: Command) -> str:
    """Write the line that prints a command in a dry run, from the very words that the command is given.

    Operators, patterns and variables, which may be secret, are printed as they stand in the script.
    """
    parts = [
        each
        for part in command.parts
        for each in ([part] if part.when else [Part((word,)) for word in part.words])
    ]
    pieces = []
    for is_kept, alike in groupby(parts, _is_kept):
        if is_kept:
            pieces += [_as_written(part.words[0]) for part in alike]
        else:
            pieces.append(f"$(show {' '.join(map(_written, alike))})")
    return pieces[0][2:-1] if not any(map(_is_kept, parts)) else f"""printf '%s\\n' "{" ".join(pieces)}\""""


def _is_kept(part: Part) -> bool:
    word = part.words[0]
    return not part.when and (is_operator(word) or GLOB in word or bool(_ENVIRONMENT.search(word)))


def _as_written(word: str) -> str:
    text = in_double_quotes(quote(word))[1:-1]
    return re.sub(r"(?<!\\)\\(\$\{[a-z]\w*\})", lambda name: name[1] if name[1] in word else name[0], text)


def outline(command: Command) -> str:
    """Write a command for a reader, with `<name>` for each parameter and brackets for what is optional."""
    parts = []
    for part in command.parts:
        text = " ".join(_readable(word, command) for word in part.words)
        parts.append(f"[{text}]" if part.when else text)
    return " ".join(parts)


def readable(word: str) -> str:
    """Write a word for a reader who is in the project's folder."""
    word = word.replace(ROOT, ".", 1) if word.startswith(ROOT) and ":" not in word else word
    text = quote(PARAMETER.sub(r"<\1>", word.replace(ROOT, variable("PWD"))))
    return re.sub(r'"([\w.:/=@-]*<\w+>[\w.:/-]*)"', r"\1", text)


def _readable(word: str, command: Command) -> str:
    word = word.replace(variable("item"), variable(command.for_each))
    return readable(word if command.folder == "." else word.replace(ROOT, "<project>"))
