"""The log's format."""

import logging


class Redacting(logging.Formatter):
    """Redacts log lines, since an error's message can quote a trace, a connection string or a header."""

    def format(self, record: logging.LogRecord) -> str:
        from ingest.redact import redact_text

        return redact_text(super().format(record))
