"""From stored runs to insights, in stages. `settling.py` orders them, and `stage.py` says what is due."""

from insights.pipeline.arrivals import analyse, follow_up, settle_in_turn
from insights.pipeline.assemble import assemble_soon
from insights.pipeline.guarding import share_knowledge
from insights.pipeline.merging import merge_projects
from insights.pipeline.redaction import hide_secrets
from insights.pipeline.refreshing import refresh, settle_soon
from insights.pipeline.settling import finish_redacting, settle
from insights.pipeline.tuning import set_price, set_price_list, tune

__all__ = [
    "analyse",
    "assemble_soon",
    "finish_redacting",
    "follow_up",
    "hide_secrets",
    "merge_projects",
    "refresh",
    "set_price",
    "set_price_list",
    "settle",
    "settle_in_turn",
    "settle_soon",
    "share_knowledge",
    "tune",
]
