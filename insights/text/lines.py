"""The line ends of a file that is to be changed."""


def newline_of(text: str) -> str:
    """Give the line end that most of a text's lines have."""
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
