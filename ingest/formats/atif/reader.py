"""ATIF, the Agent Trajectory Interchange Format, as Harbor and others write it."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ingest.formats.atif import harbor
from ingest.formats.atif.steps import add_copied, add_steps, references
from ingest.formats.shared.additions import definitions
from ingest.formats.shared.benchmarks import is_random, labelled
from ingest.formats.shared.companions import document, folders
from ingest.formats.shared.conversation import Conversation
from ingest.formats.shared.trace_file import TraceFile
from ingest.formats.shared.usage import dollars, spread_cost, spread_tokens, usage_tokens
from ingest.formats.shared.values import dig, hash_of, mapping, mappings, moment, string
from ingest.trace import Piece, Run
from ingest.trace.limits import Unreadable


def _is_trajectory(record: Any) -> bool:
    return (string(dig(record, "schema_version")) or "").startswith("ATIF-v") and "steps" in record


def _trajectories(record: Any) -> list[dict[str, Any]]:
    return [each for each in mappings(record) or [record] if _is_trajectory(each)]


def _own_steps(record: dict[str, Any]) -> list[dict[str, Any]]:
    return [step for step in mappings(record.get("steps")) if not step.get("is_copied_context")]


def _source_id(record: dict[str, Any]) -> str:
    """Make a run's id.

    A session's id is shared by subagents and continuations, so the document's opening is part of it.
    """
    steps = _own_steps(record)
    label = string(record.get("trajectory_id")) or string(record.get("session_id"))
    # Only what begins like no other run can be known again once it has grown.
    if steps and (is_random(label) or steps[0].get("timestamp")):
        steps = [steps[0], *[step for step in steps if step.get("source") == "user"][:1]]
    mark = hash_of([(moment(s.get("timestamp")), s.get("message"), s.get("tool_calls")) for s in steps])
    return f"{label}-{mark}" if label else mark


def _beside(file: TraceFile, name: Any) -> dict[str, Any]:
    """The trajectory of this name in the file's own folder. A path from a trace is never followed."""
    folder, name = next(folders(file), None), PurePosixPath(string(name) or "").name
    found = document(folder / name) if folder and name and name != file.path.name else {}
    return found if _is_trajectory(found) else {}


def _main_of(file: TraceFile, record: dict[str, Any]) -> dict[str, Any]:
    """The trajectory that handed work to this file: `trajectory.json` for `trajectory.cont-1.json`."""
    stem = file.path.stem.rpartition(".")[0]
    main = (_beside(file, f"{stem}.json") if stem else {}) or _beside(file, "trajectory.json")
    paths = (each.get("trajectory_path") for step in _own_steps(main) for each in references(step))
    is_named = any(PurePosixPath(string(path) or "").name == file.path.name for path in paths)
    extra = mapping(dig(record, "agent", "extra"))
    goes_on = extra.get("continuation_index") and main.get("continued_trajectory_ref")
    is_child = extra.get("parent_session_id") and extra["parent_session_id"] == main.get("session_id")
    return main if is_named or goes_on or is_child else {}


def _only(values: Any) -> str | None:
    return string(values[0]) if isinstance(values, list) and len(values) == 1 else None


def _blank_run(record: dict[str, Any]) -> Run:
    agent, extra = string(dig(record, "agent", "name")) or "atif", dig(record, "agent", "extra")
    branch, cwd = _only(dig(extra, "git_branches")), _only(dig(extra, "cwds"))
    return Run(agent, _source_id(record), cwd=cwd, service=agent, branch=None if branch == "HEAD" else branch)


def _child_of(parent: Run, source_id: str) -> Run:
    shared = {name: getattr(parent, name) for name in ("cwd", "repository", "service", "branch")}
    return Run(parent.agent, source_id, parent_id=parent.source_id, **shared)


def _stands_alone(record: dict[str, Any]) -> bool:
    """Whether it has no subagents, and goes on from no earlier file."""
    links = (references(step) or step.get("is_copied_context") for step in mappings(record.get("steps")))
    return not (record.get("subagent_trajectories") or any(links))


def _spread_totals(run: Run, record: dict[str, Any]) -> None:
    """The totals take in subagents and earlier files, so they count only where there are none."""
    if not _stands_alone(record):
        return
    final = mapping(record.get("final_metrics"))
    totals = {name.removeprefix("total_"): n for name, n in (mapping(final.get("extra")) | final).items()}
    spread_tokens(run, usage_tokens(totals))
    spread_cost(run, dollars(totals.get("cost_usd")))


def _fill(run: Run, record: dict[str, Any], file: TraceFile) -> list[tuple[Run, dict[str, Any]]]:
    """Give the run its steps. Returns the subagents' runs inside it, which are still to be filled."""
    inner = mappings(record.get("subagent_trajectories"))
    children = [
        _child_of(run, hash_of(run.source_id, n, each.get("trajectory_id"))) for n, each in enumerate(inner)
    ]
    by_id = {string(each.get("trajectory_id")): child for each, child in zip(inner, children, strict=True)}

    def resolve(reference: dict[str, Any]) -> str | None:
        if child := by_id.get(string(reference.get("trajectory_id")) or ""):
            return child.source_id
        found = _beside(file, reference.get("trajectory_path"))
        names = (string(reference.get(name)) for name in ("trajectory_id", "session_id", "trajectory_path"))
        return _source_id(found) if found else next(filter(None, names), None)

    talk = Conversation(run, file.notes)
    talk.model = string(dig(record, "agent", "model_name"))
    if run.parent_id and (name := string(dig(record, "agent", "name"))) != run.agent:
        run.role = name
    talk.unsent.set_sizes(definitions(dig(record, "agent", "tool_definitions")))
    add_copied(talk, mappings(record.get("steps")))
    add_steps(talk, _own_steps(record), resolve)
    _spread_totals(run, record)
    return list(zip(children, inner, strict=True))


def _runs(record: dict[str, Any], file: TraceFile) -> Iterator[Run]:
    if not record["schema_version"].startswith("ATIF-v1"):
        raise Unreadable("a version of ATIF other than 1.x, which is the one that can be read")
    main = _main_of(file, record)
    run = harbor.trial_beside(file).describe(_blank_run(main or record))
    if main:
        run = _child_of(run, _source_id(record))
    elif _stands_alone(record) and not record.get("continued_trajectory_ref"):  # so no run names its id
        own = string(record.get("trajectory_id"))
        labelled(run, own or string(record.get("session_id")), is_shared=not own)
    waiting = [(run, record)]
    while waiting:
        run, record = waiting.pop()
        waiting += reversed(_fill(run, record, file))
        if run.steps or run.calls:
            yield run
        else:
            file.notes["runs with no steps"] += 1


assemble = harbor.assemble


def recognises(file: TraceFile) -> bool:
    return any(_trajectories(record) or harbor.is_result(record) for record in file.head)


def read(file: TraceFile) -> Iterator[Run | Piece]:
    for record in file.records():
        if harbor.is_result(record):
            yield harbor.result_piece(record)
        elif not (trajectories := _trajectories(record)):
            file.notes["unknown records"] += 1
        else:
            is_alone = len(trajectories) == len(file.head) == 1
            for run in (run for trajectory in trajectories for run in _runs(trajectory, file)):
                yield harbor.awaiting_result(run, file) if is_alone and not run.parent_id else run
