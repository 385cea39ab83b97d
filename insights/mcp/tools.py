"""The seven tools. Their definitions are in every request that an agent makes, so each word counts."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from insights.mcp import fixes, runs, spend
from insights.mcp.api import Api, Unanswered
from insights.mcp.arguments import NUMBERS, Arguments
from insights.mcp.quoting import one_line

_NAME_TOKENS = 50  # of an argument that a refusal repeats
_GEMINIS_OWN = "wait_for_previous"  # Gemini CLI adds this argument to every tool, and passes it on


class Tool(NamedTuple):
    answer: Callable[[Api, Arguments], str]
    description: str
    optional: tuple[str, ...]
    required: tuple[str, ...] = ()
    numbers: tuple[str, ...] = NUMBERS

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional

    def schema(self) -> dict[str, Any]:
        types = {name: {"type": "integer" if name in self.numbers else "string"} for name in self.names}
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": types, **required}

    def read(self, sent: Mapping[str, Any]) -> Arguments:
        """Check what a client sent. A number may come as text and the other way round, and null as absent."""
        takes = f"This tool takes {', '.join(self.names)}."
        sent = {name: value for name, value in sent.items() if value is not None and name != _GEMINIS_OWN}
        if unknown := [name for name in sent if name not in self.names]:
            raise Unanswered(f"Unknown argument: {one_line(', '.join(unknown), _NAME_TOKENS)}. {takes}")
        given = {name: text for name, value in sent.items() if (text := _as_text(value, name)) != ""}
        if missing := [name for name in self.required if name not in given]:
            raise Unanswered(f"Missing argument: {', '.join(missing)}. {takes}")
        try:
            return msgspec.convert(given, Arguments, strict=False)
        except msgspec.ValidationError as error:
            raise Unanswered(f"Wrong argument: {str(error).replace('$.', '')}.") from None


def _as_text(value: object, name: str) -> object:
    if isinstance(value, str):
        return value.strip()
    return str(value) if type(value) is int and name not in NUMBERS else value


_FILTERS = ("project", "since", "until")
_ROWS = ("offset", "limit")

TOOLS = {
    "search_runs": Tool(
        runs.search_runs,
        'Find past agent runs with these words or "phrases" in any step. sort: date, cost or waste.',
        ("query", *_FILTERS, "sort", *_ROWS),
    ),
    "get_run": Tool(
        runs.get_run,
        "A run's steps in short. step opens one in full.",
        ("step", "page", *_ROWS),
        required=("id",),
        numbers=("id", *NUMBERS),
    ),
    "list_insights": Tool(
        fixes.list_insights,
        "What agents keep wasting money on. kind: such as recurring-error. status: open, fixed or all.",
        ("query", "kind", *_FILTERS, "status", *_ROWS),
    ),
    "get_fix": Tool(fixes.get_fix, "An insight and its fix.", ("page",), required=("id",)),
    "known_fix": Tool(
        fixes.known_fix,
        "When a call fails, pass its error text, with any missing file's path, "
        "to get the call that worked in earlier runs.",
        ("project",),
        required=("error",),
    ),
    "spend": Tool(
        spend.spend,
        "Agent costs by source, branch, pull-request, command, file, model, project, day and more. "
        "For this branch: by=branch, key=its name, project=. (this folder). Dates are YYYY-MM-DD.",
        ("by", "key", *_FILTERS, *_ROWS),
    ),
    "plan": Tool(spend.plan, "The few changes that would save most.", ("project", "page")),
}
