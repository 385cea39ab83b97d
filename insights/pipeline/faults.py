"""One run that cannot be analysed must not hold up the others."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError

log = logging.getLogger(__name__)


@contextmanager
def passing_over(run: object) -> Iterator[None]:
    """Log a fault, and go on. Only the loss of the database ends the pass."""
    try:
        yield
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        log.exception("Could not analyse the run %s", run)
