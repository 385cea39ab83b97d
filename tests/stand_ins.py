"""Run a routine's script, and the commands that it was made from, against programs that only take notes.

Nothing real can run. `PATH` holds only the stand-ins and cannot be changed, the builtins that reach further
are switched off, and every absolute path and every variable is moved into the scratch folder.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from ingest.actions.syntax import parse
from insights.detectors.fix import Form
from insights.detectors.routine.fix import make, passes_of
from insights.detectors.routine.scripts.plan import plan
from insights.detectors.routine.scripts.words import LIVE, ROOT
from insights.text.quoting import HOME, REDACTED

_RECORDER = r"""#!/bin/sh
input=
while IFS= read -r line; do input="$input$line
"; done
printf '%s\0' "$PWD" "$input" "${STANDS_FOR:-${0##*/}}" "$@" "$END" >>"$NOTES"
"""
_PRELUDE = r"""
cd() {
  [[ $1 == - ]] || "$MKDIR" -p -- "$1"
  builtin cd -- "$1" >/dev/null && [[ $PWD/ == "$SCRATCH"/* ]] || exit 99
}
cat() { if (($#)); then STANDS_FOR=cat record "$@"; else IFS= read -rd '' text; printf %s "$text"; fi; }
source() { STANDS_FOR=source record "$@"; }
.() { STANDS_FOR=. record "$@"; }
enable -n kill command exec eval hash source . enable
readonly PATH
"""
_ABSOLUTE = re.compile(r"(?<![\w.:/}*~-])/")
_END = "\1"
# What a script may leave out. It only prints.
_LOOKS = re.compile(
    r"(head|tail|grep|rg|cat|wc|jq|sed|ls|date|git( -C \S+)? (status|diff|log|show|rev-parse))\b"
)


class Issued(NamedTuple):
    folder: str
    input: str
    words: tuple[str, ...]


class Stage:
    """A scratch folder that stands for the whole of a machine."""

    def __init__(self, scratch, texts, project="/home/dev/shop", home="/home/dev"):
        text = "\n".join(texts)
        assert not re.search(r"(?<!\S)~[A-Za-z_]|[<>]~\w", text), "another user's home folder is not confined"
        self.scratch, self.project = Path(scratch).resolve(), project
        # Deep enough that `..` cannot lead out.
        self.top = self.scratch.joinpath(*["in"] * (1 + len(re.findall(r"(?<!\.)\.\.(?![.\w])", text))))
        variables = re.findall(r"\$\{?([A-Z_][A-Z\d_]*)", text)
        self.env = {name: f"{self.top}/{name}" for name in variables if name != "PWD"} | {
            "HOME": f"{self.top}{home}",
            "PATH": str(self.scratch / "bin"),
            "BASH_ENV": str(self.scratch / "prelude"),
            "NOTES": str(self.scratch / "notes"),
            "SCRATCH": str(self.scratch),
            "MKDIR": shutil.which("mkdir"),
            "END": _END,
        }
        self.env |= {f"SECRET_{found[1].upper()}": found[0] for found in REDACTED.finditer(text)}
        for folder in (
            self.scratch / "bin",
            *(f"{self.top}{each}" for each in (project, home, "/dev", "/tmp")),
        ):
            Path(folder).mkdir(parents=True, exist_ok=True)
        self._add_stand_ins({command.words[0] for each in texts for command in parse(each) if command.words})

    def _add_stand_ins(self, programs):
        record, prelude = self.scratch / "bin/record", _PRELUDE
        record.write_text(_RECORDER)
        record.chmod(0o755)
        for name in programs - {".", "record"}:
            if "/" not in name:
                (record.parent / name).unlink(missing_ok=True)
                (record.parent / name).symlink_to(record)
            elif re.fullmatch(r"[\w./@+-]+", path := self._expanded(self.confined(name))):
                prelude += f'function {path} {{ STANDS_FOR={path} record "$@"; }}\n'
        (self.scratch / "prelude").write_text(prelude)

    def _expanded(self, word):
        return re.sub(r"^(~|\$HOME|\$\{HOME\})", lambda _: self.env["HOME"], word)

    def confined(self, text):
        return _ABSOLUTE.sub(lambda _: f"{self.top}/", text)

    def value(self, word):
        """Give a parameter's value as its caller's shell would pass it."""
        pieces = self.confined(word.replace(ROOT + "/", ROOT + "\2")).replace("\2", "/").split(LIVE)
        known = self.env | {"root": f"{self.top}{self.project}", "PWD": f"{self.top}{self.project}", "*": "*"}
        pieces[1::2] = [known[piece.strip("${}")] for piece in pieces[1::2]]
        return "".join(pieces)

    def typed(self, calls):
        """Run commands as the agent did, each in its folder."""
        moves = (f"(cd {shlex.quote(self._expanded(self.confined(folder)))}\n" for folder, _ in calls)
        texts = (f"{move}{self.confined(text)}\n)" for move, (_, text) in zip(moves, calls, strict=True))
        return self._run("set -u\n" + "\n".join(texts))

    def script(self, text, *arguments):
        start, trap, commands = text.partition("\ntrap ")
        assert trap
        return self._run(start + trap + self.confined(commands), *arguments)

    def _run(self, text, *arguments):
        (file := self.scratch / "script").write_text(text, "utf-8")
        (notes := self.scratch / "notes").write_text("")
        done = subprocess.run(
            [shutil.which("bash"), file, *arguments],
            cwd=f"{self.top}{self.project}",
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        self.printed = done.stdout.replace(str(self.top), "")
        records = notes.read_bytes().decode().replace(str(self.top), "").split(f"{_END}\0")[:-1]
        fields = (record.replace("\0./*", "\0*").split("\0")[:-1] for record in records)
        return [Issued(folder, given, tuple(words)) for folder, given, *words in fields]


def arguments_for(planned, number, stage):
    """Call a script as its usage line says, with the values of one pass."""
    words = []
    for each in planned.parameters:
        for value in each.values.get(number, ()) if each.flag else ():
            words += [each.flag] if each.switch else [each.flag, stage.value(value)]
    given = [stage.value(value) for each in planned.positional for value in each.values.get(number, ())]
    return [*words, *["--"] * any(re.match(r"-.*\s", each) for each in given), *given]


def check_pass(script, planned, number, steps, folders, scratch):
    """Assert that the script issues what this pass did, in the same folders, but for looks and repeats."""
    shell = [step for step in steps if step.shell]
    calls = [call for step in shell for call in step.placed or [(".", t) for t in (step.text, *step.more)]]
    said = "\n".join(part for call in calls for part in call)
    rooted = [folder for folder in folders if folder.startswith("/")]
    project = next((folder for folder in rooted if folder in said), "/project")
    home = HOME.search(f"{project} {said}")
    stage = Stage(scratch, [text for _, text in calls], project, home[0] if home else "/home/nobody")
    typed = stage.typed(calls)
    issued = stage.script(script, *arguments_for(planned, number, stage))
    assert issued
    assert _essential(issued) == _essential(typed), (issued, typed)
    rest = iter(map(_without_git_folder, typed))
    assert all(_without_git_folder(each) in rest for each in issued), (issued, typed)


def _essential(commands):
    kept = [_without_git_folder(each) for each in commands if not _LOOKS.match(" ".join(each.words))]
    return [each for before, each in zip([None, *kept], kept, strict=False) if each != before]


def _without_git_folder(command):
    is_needless = command.words[:3] == ("git", "-C", command.folder)
    return command._replace(words=("git", *command.words[3:])) if is_needless else command


def check_script(evidence, scratch):
    """Check a routine's script on each pass that it claims to repeat. Gives those, or none for a skill."""
    fix = make(evidence)
    if fix.form is not Form.SCRIPT:
        return []
    passes = passes_of(evidence)
    planned = plan(passes, evidence.folders)
    for number in planned.passes:
        check_pass(
            fix.files[0].text, planned, number, passes[number], evidence.folders, scratch / str(number)
        )
    return planned.passes
