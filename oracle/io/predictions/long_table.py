"""Until the page has moved to `files.inspect`."""

from oracle.io.predictions.tabled import Tabled as LongTable

__all__ = ["LongTable"]
