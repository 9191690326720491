"""The error that users see."""


class CdiError(Exception):
    """Work that cannot go on. The message is one line: the cause, then the remedy."""


class BusyError(CdiError):
    """Other work is in the way, and nothing is wrong."""


def excerpt(text: str, length: int = 80) -> str:
    """Someone else's text, cut to fit inside a one-line message."""
    text = " ".join(text[: length * 10].split())
    return text if len(text) <= length else text[: length - 3] + "..."
