"""Claude Code's own telemetry. The spans and log events of a session make one run."""

AGENT = "claude-code"
PREFIX = f"{AGENT}:"  # before a session's id, in the source id of its pieces
SUFFIX = ":telemetry"  # after it, in that of its run
