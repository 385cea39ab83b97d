"""Where the runs of a transcript come from: a subagent's type, and a conversation that the log lacks."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ingest.formats.shared import companions
from ingest.formats.shared.additions import going_on
from ingest.formats.shared.draft import Draft
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, string
from ingest.trace import Run

# Claude Code's own subagents, by how their ids begin. Each is sent its parent's whole context.
_OWN_ROLES = {
    "acompact": "compaction",
    "aside_question": "side question",
    "aprompt_suggestion": "prompt suggestion",
    "aextract_memories": "memory",
    "asession_memory": "memory",
}
_FORK = "fork"


class Lineage:
    def __init__(self, file: TraceFile) -> None:
        self._file = file
        self._parents: dict[str, str | None] = {}  # of every record
        self._forks: set[str | None] = set()  # by agent id
        self._first_records: dict[Draft, str] = {}
        self._first_responses: dict[Draft, str] = {}

    def take(self, kind: str, record: dict[str, Any]) -> None:
        if type(key := record.get("uuid")) is str:
            parent = record.get("parentUuid")
            self._parents[key] = parent if type(parent) is str else None
        elif kind == "fork-context-ref":
            self._forks.add(string(record.get("agentId")))

    def note(self, draft: Draft, kind: str, key: str) -> None:
        """Take a record of a run's conversation."""
        if not draft.calls:
            self._first_records.setdefault(draft, key)
            if kind == "assistant":
                self._first_responses[draft] = key

    def settle(self, runs: Mapping[Draft, Run]) -> None:
        """Give each subagent its role, and mark each run that goes on from a conversation."""

        @cache
        def starters() -> dict[str, Any]:
            return {step.child: step.arguments for run in runs.values() for step in run.steps if step.child}

        walked: dict[str, bool] = {}
        for draft, run in runs.items():
            agent = run.source_id.rpartition(":")[2] if run.parent_id else ""
            own = _OWN_ROLES.get(agent.partition("-")[0])
            if agent:
                run.role = run.role or own or self._label(agent)
                run.role = run.role or string(dig(starters().get(run.source_id), "subagent_type"))
            # A plan that is carried out in a clear context opens with the last record of the session before.
            firsts = (self._first_records.get(draft), self._first_responses.get(draft))
            is_cut = all(self._is_cut_off(first, walked) for first in firsts)
            if own or run.role == _FORK or agent in self._forks or is_cut:
                run.calls = going_on(run.calls)

    def _label(self, agent: str) -> str | None:
        folder = self._file.path.name == f"agent-{agent}.jsonl" and next(companions.folders(self._file), None)
        label = companions.document(folder / f"agent-{agent}.meta.json") if folder else {}
        return string(label.get("agentType"))

    def _is_cut_off(self, record: str | None, walked: dict[str, bool]) -> bool:
        """Tell whether a record's chain of parents leaves the file. Many runs may hang from one chain."""
        chain = set()
        while record and record in self._parents and record not in chain and record not in walked:
            chain.add(record)
            record = self._parents[record]
        is_cut = walked.get(record or "", bool(chain and record and record not in self._parents))
        walked.update(dict.fromkeys(chain, is_cut))
        return is_cut
