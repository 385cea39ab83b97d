"""How routes are described in the schema."""

from typing import Any, is_typeddict

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import resolve_type_hint

_ERRORS = {
    "400": "Bad input. Each field at fault is a key, with a list of reasons.",
    "401": "The token is missing, wrong or revoked.",
    "403": "The caller may not do this.",
    "404": "There is no such record, or the caller may not see it.",
    "429": "Too many requests. `Retry-After` says how long to wait.",
}
_BODY_ERRORS = {"413": "The body is too large.", "415": "The body has another Content-Type."}


class TypedSchema(AutoSchema):
    """Lets a view's `responses` name the `TypedDict` that it returns."""

    def _get_response_for_code(self, serializer: Any, *args: Any, **kwargs: Any) -> Any:
        described = resolve_type_hint(serializer) if is_typeddict(serializer) else serializer
        return super()._get_response_for_code(described, *args, **kwargs)  # type: ignore[no-untyped-call]


def describe_errors(result: dict[str, Any], **_: object) -> dict[str, Any]:
    """Add to each route of the schema the errors that any can give."""
    error = {"type": "object", "properties": {"detail": {"type": "string"}}, "additionalProperties": True}
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, why in (_ERRORS | (_BODY_ERRORS if "requestBody" in operation else {})).items():
                content = {"application/json": {"schema": error}}
                operation["responses"].setdefault(status, {"description": why, "content": content})
    return result
