"""What one of Codex's agents sends to another: a task, a message or a final answer."""

import re
from typing import Any

from ingest.formats.shared.draft import text_of
from ingest.formats.shared.values import hash_of, mappings, string
from ingest.trace import Author
from ingest.trace.images import in_letters

_HEADER = re.compile(r"Message Type: (\w+)\n(?>(?:Task name|Sender|Channel|\w+ ID): .*\n)*+(?:Payload:\n?)?")
_CIPHERTEXT = re.compile(r"gAAAA[\w-]{60,}+=*")  # a Fernet token


def message_in(record: dict[str, Any]) -> tuple[str, Author]:
    """Give a message's text and author. A subagent's final answer is a notification to its parent."""
    content = record.get("content")
    sealed = [string(each.get("encrypted_content")) for each in (record, *mappings(content))]
    text = text_of(content)
    header = _HEADER.match(text)
    parts = [text[header.end() :] if header else text, *(_mark(each) for each in sealed if each)]
    is_answer = header and header[1] == "FINAL_ANSWER"
    return "\n".join(filter(None, parts)) or text, Author.HARNESS if is_answer else Author.AGENT


def without_ciphertext(arguments: Any) -> Any:
    """Put a mark in the place of an encrypted message. The receiver's prompt gets the same one."""
    if isinstance(arguments, dict) and _CIPHERTEXT.fullmatch(string(arguments.get("message")) or ""):
        return arguments | {"message": _mark(arguments["message"])}
    return arguments


def _mark(ciphertext: str) -> str:
    """Stand for text that cannot be read, so that two such texts still differ."""
    if not _CIPHERTEXT.fullmatch(ciphertext):
        return ciphertext  # a proxy's plain text, or what a publisher left in its place
    return f"[encrypted {in_letters(hash_of(ciphertext))}]"
