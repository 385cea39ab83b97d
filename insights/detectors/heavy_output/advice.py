"""Tell agents how to take in less from some sources, in words that fit what their calls did."""

from collections.abc import Sequence

from insights.detectors.heavy_output.finding import Facts
from insights.detectors.heavy_output.sources import CAP_TOKENS, Sort
from insights.text.phrases import listed

_TO_A_FILE = "to a temporary file (`> FILE 2>&1`), then `grep` that or read its last 80 lines."
# In these, `{}` stands for the sources.
_ON_MANY_FILES = (
    "Do not read a long file whole, such as {}: search first, then read only the lines that you need."
)
_ORDERS = {
    Sort.FILE: "Do not read {} whole: search first, then read only the lines that you need.",
    Sort.SAVED: "When long output, as of {}, is saved to a file, search that file; do not read it all back.",
    Sort.SAVED_DIFF: (
        "When a long diff is saved to a file, do not read it all back: list the changed files "
        "(`--name-only`), and take one file's diff at a time."
    ),
    Sort.DIFF: "Run {} with `--name-only` first, then take one file's diff at a time.",
    Sort.GREP: "Run a broad {} with `-l` first, then in one folder or file, and end it with `| head -100`.",
    Sort.SEARCH: "Ask {} for names or counts first, then narrow it to one folder or file.",
    Sort.BATCH: "Do not print several files and searches in one command: search, then read the lines found.",
    Sort.JSON: "Pick the fields that you need from {} with `--jq`.",
    Sort.ECHO: "Add `--silent` when you post or change something with {}, or `--jq .id` if you need the id.",
    Sort.COMMAND: f"Send the output of {{}} {_TO_A_FILE}",
    Sort.BACKGROUND: f"Send the output of a long-running command {_TO_A_FILE}",
    Sort.TOOL_LIST: "When you look for a tool, print only the names that match, not their descriptions.",
    Sort.TOOL: "Give {} a filter or a limit, or leave such calls to a subagent, if you can start one.",
}


def orders(named: Sequence[Facts], caps: Sequence[str], more_files: bool) -> str:
    """Write a sentence for each sort of source.

    `caps` are the arguments with which calls asked for long results. With `more_files`, the named files
    are only the worst.
    """
    sorts: dict[Sort, list[str]] = {}
    for facts in named:
        sorts.setdefault(facts.sort, []).append(facts.name)
    sentences = [f"Never set {any_of(caps)} above {CAP_TOKENS}."] if caps else []
    for sort, names in sorts.items():
        order = _ON_MANY_FILES if sort is Sort.FILE and more_files else _ORDERS[sort]
        sentences.append(order.format(any_of(names)))
    return " ".join(sentences)


def any_of(names: Sequence[str]) -> str:
    return listed(names, "or")
