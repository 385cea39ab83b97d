from insights.models.analysis import Analysis, Comparison, Pattern, Signal, ToolUse, Tuning
from insights.models.inbox import Event, Finding, Insight, Severity, Status

__all__ = [
    "Analysis",
    "Comparison",
    "Event",
    "Finding",
    "Insight",
    "Pattern",
    "Severity",
    "Signal",
    "Status",
    "ToolUse",
    "Tuning",
]
