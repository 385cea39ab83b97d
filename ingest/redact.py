# PLACEHOLDER
from typing import Any

from ingest.trace import Run


def redact_text(text: str) -> str:
    return text


def redact_value(value: Any) -> Any:
    return value


def redact_run(run: Run) -> None:
    pass
