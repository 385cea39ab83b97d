"""One small file of every format, as its records."""

import copy

from tests import spans
from tests.ingest.formats.agent_logs import LOGS
from tests.ingest.formats.benchmark_samples import SAMPLES

_FILES = {
    **LOGS,
    **{sample.__name__: [sample()] for sample in SAMPLES},
    "otlp": [spans.request(*spans.ORDER_TRACE)],
    "langfuse": [{"observations": spans.order_observations()}],
}
NAMES = list(_FILES)


def records(name):
    return copy.deepcopy(_FILES[name])
