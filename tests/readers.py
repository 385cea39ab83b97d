"""Stand in for other versions of the readers, and for the mistakes that an old one makes."""

from contextlib import contextmanager
from importlib import import_module

import pytest
from msgspec.structs import replace

from ingest import formats
from ingest.formats import readings
from ingest.trace import Kind, Run, Step, Tokens


@contextmanager
def readers(version, mistake=None):
    """Give every source this version. Each run that is read or assembled goes through `mistake`."""

    def misread(read):
        return lambda log: (mistake(item) if isinstance(item, Run) else item for item in read(log))

    def misassemble(assemble):
        return lambda *arguments: (run := assemble(*arguments)) and mistake(run)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(readings, "SHARED_VERSION", 0)
        for name, source in formats.SOURCES.items():
            patch.setitem(formats.SOURCES, name, source._replace(version=version))
            reader = import_module(f"{source.package}.reader")
            if mistake and name != "pushed":
                owner, method = (reader.Log, "runs") if hasattr(reader, "Log") else (reader, "read")
                patch.setattr(owner, method, misread(getattr(owner, method)))
                if source.assemble:
                    patch.setattr(reader, "assemble", misassemble(reader.assemble))
        yield


def inflated(run):
    """Every value is larger, so merging would keep it."""
    steps = [replace(step, text=step.text and f"{step.text} (misread)") for step in run.steps]
    steps = [replace(step, result=step.result and f"{step.result} (misread)") for step in steps]
    calls = [
        replace(call, tokens=Tokens(input=900_000, output=9_000), recorded_cost=9.0) for call in run.calls
    ]
    return replace(run, steps=steps, calls=calls, title="Misread", branch="misread")


def doubled(run):
    """Each step and model call is there twice."""
    steps = [each for step in run.steps for each in (step, replace(step, key=f"{step.key} again"))]
    calls = [each for call in run.calls for each in (call, replace(call, key=f"{call.key} again"))]
    return replace(run, steps=steps, calls=calls)


def with_phantoms(run):
    """A prompt that nobody wrote comes before each tool call."""
    steps = []
    for step in run.steps:
        if step.kind is Kind.TOOL:
            steps.append(Step(f"before {step.key}", Kind.PROMPT, step.at, text="Phantom"))
        steps.append(step)
    return replace(run, steps=steps)


def otherwise_keyed(run):
    steps = [
        replace(step, key=f"old {step.key}", call=step.call and f"old {step.call}") for step in run.steps
    ]
    return replace(run, steps=steps, calls=[replace(call, key=f"old {call.key}") for call in run.calls])


def all_wrong(run):
    return with_phantoms(doubled(inflated(run)))


MISTAKES = [inflated, doubled, with_phantoms, otherwise_keyed, all_wrong]
