"""Where work in the background writes its output. The live hook imports this, so it stays light."""

import re

# Characters. A notice of a background task is short, and so is the command that starts or looks at one.
NOTICE = 1_000

_PATH = r"""["']?([^\s"'&|;<>]{1,300}\w)"""
_REDIRECTED = rf"(?:>|\btee(?: -a)? ) ?{_PATH}"
_ANNOUNCED = (
    r"(?i)(?:(?:output|logs?)\b[\w ]{0,30}\b(?:to|at|in)|(?:output|log)[ _]?(?:file|path))"
    rf"\W{{1,4}}?(?=[/\w~.]){_PATH}"
)


def files_written(command: str, result: str) -> set[str]:
    """Name the files to which a command sends its output, or to which its result says that goes."""
    paths = re.findall(_REDIRECTED, command) + re.findall(_ANNOUNCED, result)
    if "nohup " in command and not paths:
        return {"nohup.out"}
    return {name for path in paths if "." in (name := path.replace("\\", "/").rpartition("/")[2])}
