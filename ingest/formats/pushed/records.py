"""What `wheelspin push` sends: a header line, then a line for each run, part of a run, or piece."""

import msgspec
from msgspec import Struct

from ingest.trace import Piece, Run
from ingest.trace.reading import Reading

# Raise it when an older server would misread what is sent. It passes over fields that it does not know.
VERSION = 1
VERSION_HEADER = "Wheelspin-Push"  # by which a server refuses a newer one before it accepts the upload
# Asks a server to add an upload to its stored runs before it answers. It answers 204 if it has.
AT_ONCE_HEADER = "Wheelspin-At-Once"
UPLOAD_NAME = "push.jsonl.zst"
MARK = "wheelspin_push"
HEADER = msgspec.json.encode({MARK: VERSION})


class Record(Struct, omit_defaults=True):
    """A run or a piece, and where and how the sender read it."""

    file: str
    folder: str
    run: Run | None = None
    piece: Piece | None = None
    reading: Reading = Reading()  # of the whole copy, also where the record holds only a part


def refusal(version: str) -> str | None:
    """Why a push in this version of the format cannot be read, if it cannot."""
    if version in map(str, range(1, VERSION + 1)):
        return None
    return "pushed by a newer Wheelspin: upgrade the server to read it"
