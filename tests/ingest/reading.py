from collections import defaultdict

from ingest.formats import assemble, recognise
from ingest.formats.shared.trace_file import TraceFile
from ingest.trace import Run


def read_runs(paths):
    """The runs in these files, with no store: nothing is redacted or merged."""
    runs = []
    pieces = defaultdict(dict)
    for path in paths:
        file = TraceFile(path, path.as_posix())
        for item in recognise(file).read(file):
            if isinstance(item, Run):
                runs.append(item)
            else:
                pieces[item.format, item.source_id][item.key] = item
    return runs + [run for group in pieces.values() if (run := assemble(list(group.values())))]
