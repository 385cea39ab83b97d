"""Scripts that make one call, with its arguments written out. Nearly all are such.

Without those arguments they come in few forms, so each form is parsed and followed only once.
"""

import re
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from ingest.actions.code_mode.parsing import MOST_BYTES
from ingest.actions.code_mode.script import Script
from ingest.actions.code_mode.statements import STEPS, follow
from ingest.actions.code_mode.values import unescaped

_MOST_FIELDS = 50  # so that following them would take only a small part of a script's steps
_LONGEST_FORM = 500  # a longer one is unlikely to come again
_LONGEST_TEXT = MOST_BYTES // 4  # in characters, of up to four bytes each

_STRING = r'"(?>[^"\\\x00-\x1f\ud800-\udfff]++|\\["\'\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_NAME = rf"(?:[A-Za-z_]\w*+|{_STRING})"
_VALUE = rf"(?:{_STRING}|true|false|0|[1-9]\d{{0,14}})"  # whole numbers that JavaScript holds exactly
_FIELD = re.compile(rf"({_NAME}): ?({_VALUE})", re.ASCII)
_FIELDS = re.compile(
    rf"\{{(?>[ \n]*+{_NAME}: ?{_VALUE}[ \n]*+(?:,|(?=\}}))){{1,{_MOST_FIELDS}}}+[ \n]*+\}}(?=\))", re.ASCII
)
_OPENING = re.compile(r"(?:text\(|[\w {},.]{1,80}+= ?)?await tools\.\w++\(", re.ASCII)
_PATCH = re.compile(rf"const patch = ({_STRING});\ntext\(await tools\.apply_patch\(patch\)\);?\n?")
_STAND_IN = "the arguments"


def follow_single_call(text: str) -> Script | None:
    """Give what `follow` would, or None if the script is not of this sort."""
    if len(text) > _LONGEST_TEXT or not (written := _written_arguments(text)):
        return None
    (start, end), arguments = written
    form = f'{text[:start]}"{_STAND_IN}"{text[end:]}'
    if len(form) > _LONGEST_FORM or not (script := _follow_form(form)):
        return None
    return replace(script, calls=[replace(script.calls[0], arguments=arguments)], prints=[*script.prints])


def _written_arguments(text: str) -> tuple[tuple[int, int], Any] | None:
    """Find the plain arguments of the call that a script opens with: their place, and their value."""
    if (opening := _OPENING.match(text)) and (fields := _FIELDS.match(text, opening.end())):
        pairs = _FIELD.findall(text, *fields.span())
        return fields.span(), {_value(name) if name[0] == '"' else name: _value(each) for name, each in pairs}
    patch = _PATCH.fullmatch(text)
    return patch and (patch.span(1), _value(patch[1]))


def _value(written: str) -> str | int:
    if written[0] == '"':
        return unescaped(written[1:-1])
    return int(written) if written.isdigit() else written == "true"


@lru_cache(maxsize=512)
def _follow_form(form: str) -> Script | None:
    """Follow a script with a stand-in for its arguments, if they do nothing but go to its only call."""
    script = follow(form, STEPS // 2)  # the other half is left for the arguments
    is_single = [call.arguments for call in script.calls] == [_STAND_IN] and form.count(_STAND_IN) == 1
    return script if script.followed and is_single else None
