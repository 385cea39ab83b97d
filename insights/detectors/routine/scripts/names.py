"""Say what a command's arguments are, in words that a person can fill in."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ingest.lazy import lazy
from insights.detectors.routine.scripts.words import LIVE, REMEMBERED_LINES

VERSION = r"v?\d+(\.\d+)+([-+][\w.]+)?"

# Options that take a value: the command, the option, and the value's name.
_OPTIONS = (
    (r"^(git|jj|hg|svn) |\b(commit|version)\b", "-[aqs]*m|--message", "message"),
    (r"^git (commit|tag)", "-F|--file", "message_file"),
    (r"^git (checkout|switch|worktree|clone)", "-[bBcC]", "branch"),
    (r"^(gh|glab) ", "-t", "title"),
    (r"^(gh|glab) ", "-b", "body"),
    (r"^gh ", "-R", "repo"),
    (r"^gh ", "-H|--head", "branch"),
    (r"^gh ", "-B|--base", "base_branch"),
    (r"^gh ", "-q|--jq", "jq_filter"),
    (r"^gh ", "--json", "json_fields"),
    (r"^gh api", "-[fF]", "field"),
    (r"\bgo (test|build|vet)", "-run", "test"),
    (r"\bgo (test|build|vet)", "-tags", "tags"),
    (r"\bpytest\b", "-k", "test"),
    (r"\bpytest\b", "-m", "marker"),
    (r"\b(jest|vitest)\b", "-t", "test"),
    (r"^cargo ", "-p", "package"),
    (r"^(docker|podman) .*build", "-t|--tag", "image"),
    (r"^(docker|podman) .*run", "-v", "volume"),
    (r"^(docker|podman) .*run|^ssh", "-p", "port"),
    (r"^(kubectl|oc|helm)\b", "-n", "namespace"),
    (r"^(kubectl|oc|helm|docker|podman|make|psql)\b", "-f", "file"),
    (r"^(curl|gh api)", "-X", "method"),
    (r"^curl", "-H", "header"),
    (r"^curl", "-d", "data"),
    (r"^(psql|mysql)", "-[ce]", "sql"),
    (r"^(git|make|tar)\b", "-C", "folder"),
    (r"^(go|gcc|cc|clang|curl|pandoc)\b", "-o", "output"),
    ("", "--pr", "pr_number"),
    ("", "--job", "job_id"),
    ("", "<<<", "input"),
)
# Long options that take no value, though a word may follow them.
_SWITCH = lazy(
    r"--((no|all|force|skip|allow|ignore|set|with|without|only|save|follow|dry|update)(-.*)?|amend|cached|check"
    r"|debug|delete|detach|dev|draft|fix|frozen|global|hard|lib|locked|offline|oneline|paginate|quiet|rebase"
    r"|recursive|release|rm|short|silent|soft|squash|staged|stat|strict|tags|upgrade|verbose|watch|write|yes)?"
)
# What the other arguments of a command are, by the words before them. The first that fits counts.
_ARGUMENTS = {
    r"^git (push|pull|fetch)( -\S+)*$": "remote",
    r"^git (checkout|switch|merge|rebase|branch|push|pull|fetch)\b(?!.* --$)": "branch",
    r"^git (add|rm|restore|checkout|diff|commit)\b": "file",
    r"^git tag\b": "tag",
    r"^git (show|cherry-pick|revert|reset)\b": "commit",
    r"^(gh pr|glab mr) (?!create|list)": "pr_number",
    r"^(gh|glab) issue (?!create|list)": "issue_number",
    r"^gh run ": "run_id",
    r"^gh release \w+$": "tag",
    r"^gh api\b": "endpoint",
    r"\bgo (test|build|vet|get|install)\b": "package",
    r"^(npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|gem|apt|brew)\b.* (add|install|i|remove|update)\b": "package",
    r"\btest:e2e\b": "e2e_test",
    r"\b(pytest|jest|vitest|rspec|phpunit|unittest|test(:\S+)?)( |$)": "test",
    r"^(docker|podman) (push|pull|tag)\b": "image",
    r"^(cd|mkdir)\b": "folder",
    r"^sleep$": "seconds",
    r"^ssh( -\S+)*$": "host",
    r" (show|view|close|update|get)$": "id",
}
# Failing that, what the values look like.
_LOOKS = {
    "date": r"\d{4}-\d\d-\d\d",
    "number": r"\d+",
    "url": r"\w+://\S+",
    "commit": r"(?=.*\d)[0-9a-f]{7,40}",
    "environment": r"dev(elopment)?|test|qa|stag(e|ing)|prod(uction)?|preview|live",
    "destination": r"[\w.@-]+:[/~]\S*",
    "file": r".*\.[A-Za-z]\w{0,4}",
    "path": r"\S*/\S*|\.",
    "name": r"\w[\w.:@+-]*",
    "text": r"(?s).*\s.*",
}


@lru_cache(maxsize=REMEMBERED_LINES)
def option_name(command: str, option: str) -> str | None:
    """Name the value of an option. None if it is not known to take one."""
    for commands, options, name in _OPTIONS:
        if re.fullmatch(options, option) and re.search(commands, command):
            return name
    return option[2:] if re.fullmatch(r"--[A-Za-z][\w-]*", option) and not _SWITCH.fullmatch(option) else None


def name_for(lead: str, option: str, values: Sequence[str]) -> str | None:
    """Name the values that follow the words `lead`, and belong to `option` if there is one."""
    values = [value.replace(LIVE, "") for value in values]
    if all(re.fullmatch(VERSION, value) for value in values):
        return "version"
    if option.endswith("="):
        key = option.rpartition(" ")[2].removesuffix("=")
        name = (option_name(lead, key) if key.startswith("-") else None) or key
    elif option == "<<<" and re.match("git |gh ", lead):
        name = "message" if lead.startswith("git") else "body"
    else:
        name = option_name(lead, option) or _by_place(lead, values) or _by_look(values) or ""
    if name == "message" and len(re.findall(r" -[aqs]*m\b", lead)) > 1:
        return "body"
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub("[^a-z0-9]+", "_", name.lower()).lstrip("_0123456789")[:30] or None


def _by_place(lead: str, values: Sequence[str]) -> str | None:
    name = next((name for place, name in _ARGUMENTS.items() if re.search(place, lead)), None)
    if name and name.endswith("_number") and not all(map(str.isdecimal, values)):
        return name.removesuffix("_number")  # it may also be given as a branch or an address
    return name


def _by_look(values: Sequence[str]) -> str | None:
    return next((name for name, look in _LOOKS.items() if all(re.fullmatch(look, v) for v in values)), None)
