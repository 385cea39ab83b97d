"""SWE-agent."""

from ingest.actions.vocabulary import ToolNames
from ingest.formats.shared.source import Source

SOURCE = Source(
    __name__,
    "swe-agent",
    "SWE-agent",
    version=1,
    tools=ToolNames(
        read="goto scroll_up scroll_down filemap",
        search="find_file search_dir search_file",
        text_commands="str_replace_editor find_file search_dir search_file scroll_up scroll_down goto submit",
    ),
)
