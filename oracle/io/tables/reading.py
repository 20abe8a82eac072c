"""What a user may state about a table."""

from dataclasses import dataclass

# Text that holds a NUL is refused, so that character splits nothing.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " ", "none": "\0"}
DECIMALS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class Reading:
    """What is left as None must be determined by the table itself, or the reader raises a `Question`."""

    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None
    decimal: str | None = None
    rows: str | None = None  # those that hold the data, such as '2-5,7'
    comments: bool | None = None  # whether a row that begins with # but looks like data is a comment
    row_names: bool | None = None  # whether a header that is one cell short lacks its first cell

    def __post_init__(self) -> None:
        for name, known in ("separator", SEPARATORS), ("decimal", DECIMALS):
            if getattr(self, name) not in (None, *known):
                raise ValueError(f"The option {name} must be one of {', '.join(known)}.")
