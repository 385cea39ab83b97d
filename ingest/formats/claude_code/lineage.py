"""Where the runs of a transcript come from: a subagent's type, and a conversation that the log lacks."""

from collections.abc import Collection
from typing import Any

from ingest.formats.shared import companions
from ingest.formats.shared.additions import goes_on
from ingest.formats.shared.draft import Draft
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.values import dig, string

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

    def settle(self, drafts: Collection[Draft]) -> None:
        """Give each subagent its role, and mark each run that goes on from a conversation."""
        starters = {step.child: step.arguments for each in drafts for step in each.run.steps if step.child}
        for draft in drafts:
            self._settle(draft, starters.get(draft.run.source_id))

    def _settle(self, draft: Draft, starter: Any) -> None:
        run = draft.run
        agent = run.source_id.rpartition(":")[2] if run.parent_id else ""
        own = _OWN_ROLES.get(agent.partition("-")[0])
        if agent:
            run.role = run.role or own or self._label(agent) or string(dig(starter, "subagent_type"))
        # A plan that is carried out in a clear context opens with the last record of the session before.
        is_cut = all(self._is_cut_off(of.get(draft)) for of in (self._first_records, self._first_responses))
        if own or run.role == _FORK or agent in self._forks or is_cut:
            goes_on(run.calls)

    def _label(self, agent: str) -> str | None:
        folder = self._file.path.name == f"agent-{agent}.jsonl" and next(companions.folders(self._file), None)
        label = companions.document(folder / f"agent-{agent}.meta.json") if folder else {}
        return string(label.get("agentType"))

    def _is_cut_off(self, record: str | None) -> bool:
        """Tell whether a record's chain of parents leaves the file."""
        chain = set()
        while record and record in self._parents and record not in chain:
            chain.add(record)
            record = self._parents[record]
        is_cut = bool(chain and record and record not in self._parents)
        # Many runs may hang from one chain, which is then walked once.
        self._parents.update(dict.fromkeys(chain, record if is_cut else None))
        return is_cut
