"""What a fix is made from."""

import re
from collections.abc import Sequence
from typing import Any, Generic

import msgspec
from msgspec import Struct

from insights.detectors.base import Facts, Finding
from insights.detectors.loop_wording import longest
from insights.models import Insight
from insights.text.quoting import HOME, impersonal


class Evidence(Struct, Generic[Facts], frozen=True):
    insight: Insight
    runs: Sequence[Sequence[Finding[Facts]]]  # oldest first
    agents: frozenset[str]
    folders: tuple[str, ...]  # that the runs worked in, longest first

    @property
    def worst(self) -> Facts:
        return self.impersonal(longest(self.runs).facts)

    def impersonal(self, facts: Facts) -> Facts:
        def cleaned(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(cleaned, value))
            return impersonal(value, self.folders) if type(value) is str else value

        fields = msgspec.structs.asdict(facts)
        return msgspec.structs.replace(facts, **{name: cleaned(value) for name, value in fields.items()})


def agents_of(insight: Insight) -> frozenset[str]:
    return frozenset(insight.findings.values_list("run__agent", flat=True).distinct())


def evidence_of(insight: Insight) -> Evidence[Any]:
    folders = {cwd.rstrip("/\\") for cwd in insight.findings.values_list("run__cwd", flat=True).distinct()}
    projects = [folder for folder in folders if re.search(r"[/\\]\w", folder) and not HOME.fullmatch(folder)]
    longest_first = sorted(projects, key=lambda folder: (-len(folder), folder))
    return Evidence(insight, insight.found(), agents_of(insight), tuple(longest_first))
