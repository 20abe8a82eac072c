"""Pieces of error messages."""


def quoted(raw: object, most: int = 40) -> str:
    """Somebody's input, short enough for a message."""
    text = str(raw)
    return repr(text if len(text) <= most else text[:most] + "…")
