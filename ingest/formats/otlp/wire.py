"""OTLP's encodings: protobuf as its JSON would be, ids, and typed attributes as plain values."""

import base64
import re
from typing import Any

from ingest.formats.shared.values import dig, mapping, mappings, string

TRACE_ID_BYTES, SPAN_ID_BYTES = 16, 8


def from_protobuf(body: bytes, logs: bool = False) -> dict[str, Any]:
    """Give a request of traces, or of logs, as its JSON would be. Raises ValueError."""
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        return MessageToDict((LogsData if logs else TracesData).FromString(body))
    except DecodeError:
        raise ValueError(f"it is cut short, or not a request with {'logs' if logs else 'traces'}") from None


def id_of(value: Any, size: int) -> str | None:
    """Give an id in lower-case hex, from hex or base64. All zeros means none."""
    if not isinstance(value, str):
        return None
    try:
        raw = bytes.fromhex(value) if len(value) == 2 * size else base64.b64decode(value, "-_")
    except ValueError:
        return None
    return raw.hex() if len(raw) == size and any(raw) else None


def value_of(value: Any) -> Any:
    for kind, inner in mapping(value).items():
        if kind == "stringValue":  # as nearly all are
            return inner
        match kind.removesuffix("Value").removesuffix("_value"):
            case "string" | "bool" | "double":
                return inner
            case "int":
                return int(inner) if isinstance(inner, str) and re.fullmatch(r"-?\d{1,20}", inner) else inner
            case "array":
                return [value_of(item) for item in mappings(dig(inner, "values"))]
            case "kvlist":
                return attributes_of(dig(inner, "values"))
    return None


def attributes_of(pairs: Any) -> dict[str, Any]:
    return {key: value_of(pair.get("value")) for pair in mappings(pairs) if (key := string(pair.get("key")))}
