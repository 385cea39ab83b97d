"""Tell an agent the call that got earlier runs past the failure that it has just met."""

from insights.live.guard.knowledge import Known
from insights.live.guard.window import Call

_KIND = "recurring-error"
_SHORT = 600  # characters. Where the outcome is unknown, a longer result did more than complain


def way_out(known: Known, calls: list[Call], cwd: str) -> str | None:
    """Give what worked before, if the latest call is the first of its window to fail in a known way."""
    call = calls[-1]
    if not call.result or (call.outcome != "error" and len(call.result) > _SHORT):
        return None
    from insights.timeline.failures import failure_of

    failure = failure_of(call.result, call.text("file_path", "absolute_path", "path"), cwd)
    if not failure or failure.fingerprint not in known.ways_out:
        return None
    program, *helped = known.ways_out[failure.fingerprint]
    called = call.text("command") or call.tool
    if program not in called or any(each.told == failure.fingerprint for each in calls):
        return None
    # The rules may be another store's than the error, or newer than its analysis.
    if known.tuning.ignores(_KIND, (called, failure.line, failure.name)):
        return None
    from ingest.redact import redact_text
    from insights.live.guard import wording

    call.told = failure.fingerprint
    return wording.way_out(*map(redact_text, helped))  # older rules may have written the file
