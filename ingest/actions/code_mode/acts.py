"""What a script does, taken as a whole."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ingest.actions.act import Act, Action
from ingest.actions.code_mode import RUNNERS, Call, read_script
from ingest.actions.naming import fingerprint, one_line
from ingest.actions.shell import PRECEDENCE, joined_shape
from ingest.redact import redact_value
from ingest.trace.unknown import GAP

Describe = Callable[[str, Any], Act]  # from a tool and its arguments

_BESIDE = (Action.PLAN, Action.WAIT, Action.POLL)  # they add nothing to what a script's commands do


def describe_script(tool: str, text: str, logged: Any, describe: Describe) -> Act:
    """Join the acts of a script's calls. With no call to name, it is named for the tool that ran it.

    `logged` lists the calls that the log told of. They stand in for those that the text leaves open.
    """
    script = read_script(text)
    calls = script.calls if script.is_plain else _with_logged(script.calls, logged)
    acts = [_act(call, describe) for call in calls if call.tool not in RUNNERS]
    # Whoever shows a `CALL` quotes the step's arguments, and here those are JavaScript.
    acts = [replace(act, action=Action.RUN) if act.action is Action.CALL else act for act in acts]
    if script.is_plain and len(acts) == 1:
        return acts[0]
    key = fingerprint("script", text.strip())
    if not acts:
        return Act(Action.RUN, tool, tool, key, base=key)
    action = _main_action(acts)
    main = [act for act in acts if act.action is action]
    only_commands = script.is_plain and all(act.placed or act.action in _BESIDE for act in acts)
    return Act(
        action,
        target=one_line("; ".join(dict.fromkeys(act.target for act in main))),
        shape=joined_shape([act.shape for act in main]),
        signature=fingerprint([act.signature for act in acts]) if script.is_plain else key,
        command="\n".join(dict.fromkeys(act.command for act in acts if act.command)),
        placed=tuple(each for act in acts for each in act.placed) if only_commands else (),
        parts=tuple(part for act in acts for part in act.parts or [act.shape]),
        changes=any(act.changes for act in acts),
        paths=tuple(dict.fromkeys(path for act in acts for path in act.paths)),
        base=fingerprint([act.base for act in acts]) if script.is_plain else key,
        pause=sum(act.pause for act in acts),
    )


def _with_logged(calls: list[Call], logged: Any) -> list[Call]:
    told = [
        Call(each["tool"], each["arguments"], exact=True, certain=True)
        for each in (logged if isinstance(logged, list) else [])
        if isinstance(each, dict) and isinstance(each.get("tool"), str) and each.get("arguments")
    ]
    tools = {call.tool for call in told}
    both = [call for call in calls if call.exact or call.tool not in tools] + told
    return list({fingerprint(call.tool, call.arguments): call for call in both}.values())


def _act(call: Call, describe: Describe) -> Act:
    """Describe one call, less any name that depends on what only running the script would tell."""
    # A script can put a secret together from parts that redaction did not know.
    act = describe(call.tool, redact_value(call.arguments))
    if call.exact:
        return act
    if act.action is Action.UNKNOWN or GAP in act.shape:
        return Act(Action.CALL, call.tool, call.tool, changes=act.changes)
    return replace(
        act,
        parts=tuple(part for part in act.parts if GAP not in part),
        paths=tuple(path for path in act.paths if GAP not in path),
    )


def _main_action(acts: list[Act]) -> Action:
    actions = [act.action for act in acts]
    # Bookkeeping and pauses come beside the work.
    actions = [action for action in actions if action not in (Action.PLAN, Action.WAIT)] or actions
    return next((action for action in PRECEDENCE if action in actions), actions[0])
