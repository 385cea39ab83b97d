"""The stated limits on input, and the error for what cannot be read."""

MB = 1 << 20
GB = 1 << 30

FILE_BYTES = 8 * GB  # an upload, or a log of lines, which streams
UPLOAD_FILES = 10_000  # in one drop: years of one person's logs. An archive may hold more
DOCUMENT_BYTES = 256 * MB  # a file that is one JSON value, which cannot stream
LINE_BYTES = DOCUMENT_BYTES  # a document may be written on one line
NESTING = 100  # levels of JSON kept as structure; what lies deeper is kept as text
UNPACKED_BYTES = 32 * GB
# Logs compress 5 to 100 times, and gzip packs nothing but zeros 1,000 times.
UNPACKED_RATIO = 500
UNPACKED_AT_ANY_RATIO = 128 * MB  # too little to do harm
ARCHIVE_FILES = 200_000
ARCHIVE_NESTING = 3
NAME_LENGTH = 1000  # of a file: enough for any real path, and short enough for a page
MOST_FORMER_IDS = 100  # of a session that was resumed again and again. Each costs a look-up
OTLP_BYTES = 64 * MB  # one request, after inflating


class Unreadable(Exception):
    """This input cannot be imported. The message tells its owner why, in one line."""
