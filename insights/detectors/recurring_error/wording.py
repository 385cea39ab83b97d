from collections.abc import Sequence

from insights.detectors.base import Finding, Wording
from insights.detectors.recurring_error.incidents import Facts
from insights.text.phrases import code, plural
from insights.timeline.failures import Fault


def word(runs: Sequence[Sequence[Finding[Facts]]]) -> Wording:
    facts = runs[-1][0].facts
    name, shape = code(facts.name, 60), code(facts.shape, 40)
    title = {
        Fault.COMMAND: f"Agents keep calling {name}, which is not on the path",
        Fault.MODULE: f"Agents keep finding that the module {name} is missing",
        Fault.TASK: f"Agents keep asking {code(facts.program)} for {name}, which it does not have",
        Fault.FLAG: f"{shape} keeps refusing the option {name}",
        Fault.PATH: f"Agents keep looking for {name}, which is not there",
        Fault.HOOK: f"The {name} hook keeps rejecting {shape}",
        Fault.OTHER: f"{shape} keeps failing with {code(facts.error, 70)}",
    }[facts.fault]
    first = " and ".join(code(call, 120) for call in facts.first)
    then = f"After {first}," if first else "Then"
    body = (
        f"{plural(len(runs), 'run')} met this failure. In one, {code(facts.failed, 120)} gave "
        f"{code(facts.error, 160)}. {then} {code(facts.worked, 120)} worked."
    )
    return Wording(title, body, _advise(facts, first))


def _advise(facts: Facts, first: str) -> str:
    shape, worked = code(facts.shape), code(facts.worked, 120)
    if facts.fault is Fault.HOOK:
        checks = f"the hook's checks, such as {first}," if first else "the hook's checks"
        return f"Tell agents to run {checks} before {shape}."
    if facts.swap:
        return f"Tell agents to use {code(facts.swap[1])} instead of {code(facts.swap[0])}."
    if first and facts.fault in (Fault.COMMAND, Fault.MODULE):
        return f"Add {first} to the set-up of the agents' environment, or tell them to run it first."
    if first:
        return f"Tell agents that {first} must come before {shape}."
    if facts.change.startswith("cd "):
        return f"Tell agents to run {shape} from the folder {code(facts.change[3:])}, as in {worked}."
    if facts.change.startswith("-") or facts.change.endswith("="):
        return f"Tell agents to call {shape} with {code(facts.change.rstrip('='))}, as in {worked}."
    return f"Tell agents that {worked} works, and {code(facts.failed, 120)} does not."
