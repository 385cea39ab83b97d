"""Tell a prompt that a program sends again from a person's, where both look alike.

The hook loads this file, so it imports nothing.
"""

# Seconds. A person who reads a reply and asks again takes longer than this, at least now and then.
AT_ONCE = 10
# People and simulated users do say "yes" or "go on" again and again, but not a sentence of so many words.
_LONG = 5
# Nor do they send one more often than this while the agent answers.
_MOST_SENDINGS = 4


def is_long(text: str) -> bool:
    return len(text.split()) >= _LONG


def is_resent(text: str, sendings: int, gap: float | None, answered: bool) -> bool:
    """Whether a program sent a prompt.

    `sendings` counts its words in a row, this time included. `gap` is the seconds since the turn before it
    ended, and `answered` says whether that turn had an answer.
    """
    return sendings > (_MOST_SENDINGS if answered else 1) and (gap or 0) <= AT_ONCE and is_long(text)
