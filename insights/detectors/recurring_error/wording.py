from collections.abc import Sequence

from ingest.lazy import lazy
from insights.detectors.base import Finding, Wording
from insights.detectors.recurring_error.incidents import Facts
from insights.detectors.recurring_error.remedies import Remedy, remedies
from insights.text.phrases import code, plural
from insights.text.quoting import impersonal
from insights.timeline.failures import Fault

# A path from the root or a home folder, of which the last three parts say enough.
_LONG_PATH = lazy(r"(?<![^\s'\"=])~?(?:/[^\s/]+){2,}((?:/[^\s/]+){3})")


def shown(facts: Facts, call: str, width: int = 120) -> str:
    """Quote a call with nobody's home folder, and with long paths cut unless a path is the fault."""
    call = impersonal(call)
    return code(call if facts.fault is Fault.PATH else _LONG_PATH.sub(r"…\1", call), width)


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
    outcome = f"ran, but said {code(impersonal(facts.idle), 160)}" if facts.idle else "worked"
    body = (
        f"{plural(len(runs), 'run')} met this failure. In one, {shown(facts, facts.failed)} gave "
        f"{code(facts.error, 160)}. {then} {shown(facts, facts.worked)} {outcome}."
    )
    advice = (_advise(remedy, facts, first) for remedy in remedies(facts))
    return Wording(title, body, f"{next(filter(None, advice))} {doubt(facts)}".rstrip())


def doubt(facts: Facts) -> str:
    """Warn of a way out that ends the error and gets nothing done. Empty for any other."""
    return facts.idle and (
        f"In most runs that got past the error, {code(facts.shape)} had nothing to do. If it is not needed, "
        "have agents stop running it instead."
    )


def _advise(remedy: Remedy, facts: Facts, first: str) -> str:
    """Suggest a remedy to a person. Empty if the facts lack what it needs."""
    shape, worked = code(facts.shape), code(facts.worked, 120)
    match remedy:
        case Remedy.RUN_CHECKS:
            checks = f"the hook's checks, such as {first}," if first else "the hook's checks"
            return f"Tell agents to run {checks} before {shape}."
        case Remedy.SWAP_PROGRAM if facts.swap:
            return f"Tell agents to use {code(facts.swap[1])} instead of {code(facts.swap[0])}."
        case Remedy.INSTALL:
            return f"Add {first} to the set-up of the agents' environment, or tell them to run it first."
        case Remedy.PREPARE:
            return f"Tell agents that {first} must come before {shape}."
        case Remedy.CHANGE_FOLDER:
            return f"Tell agents to run {shape} from the folder {code(facts.change[3:])}, as in {worked}."
        case Remedy.DROP_ARGUMENT if facts.fault is Fault.FLAG:
            return f"Tell agents to call {shape} without {code(facts.name)}."
        case Remedy.ADD_ARGUMENT:
            return f"Tell agents to call {shape} with {code(facts.change.rstrip('='))}, as in {worked}."
        case Remedy.COPY_CALL:
            return f"Tell agents that {worked} works, and {code(facts.failed, 120)} does not."
    return ""
