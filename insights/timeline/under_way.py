"""The words in which a result says that work has not finished."""

import re

from ingest.lazy import lazy
from insights.timeline.cues import mentions

_UNDER_WAY = lazy(
    r"(?<![a-z])(?<!not )(?:running|pending|queued|in[ _-]?progress|waiting|processing|building|deploying"
    r"|provisioning|starting|initiali[sz]ing|(?:container)?creating|not (?:yet )?(?:ready|done|finished)"
    r"|(?:done|ready|finished|completed?)\W{1,4}false|executing|rendering|uploading"
    r"|läuft|ausstehend|in bearbeitung|en cours|en attente|en curso|en proceso|pendiente|em andamento)"
    r"(?![a-z])|выполняется|[运進进处處构][行理建]中|排队中|[実処待][行理機]中|(?:진행|실행|대기) ?중",
    re.IGNORECASE,
)
# Of those words, each one that is all ASCII holds one of these.
_CUES = (
    *("running", "pending", "queued", "progress", "waiting", "proces", "building", "deploying", "provision"),
    *("starting", "initiali", "creating", "not ", "false", "executing", "rendering", "uploading"),
    *("ausstehend", "bearbeitung", "en cours", "en attente", "en curso", "pendiente", "andamento"),
)
# A status is given near the top of a result.
_TOP = 1_000


def is_under_way(result: str) -> bool:
    top = result[:_TOP]
    return (not top.isascii() or mentions(top, _CUES)) and bool(_UNDER_WAY.search(top))
