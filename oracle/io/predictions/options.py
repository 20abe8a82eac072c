"""What a user may say about files of predictions, draws and labels."""

import re
from dataclasses import dataclass

from oracle.messages import quoted

MATCHES = ("position", "sorted")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field has the name of its flag, which is also its name in the answers to a `Question`."""

    array: str = ""
    """Which array of a .npz holds the predictions."""
    role: tuple[str, ...] = ()
    """Each as ROLE=COLUMN."""
    members: tuple[str, ...] = ()
    """The members' columns or rows: names, globs, or a pattern of columns such as {member}_p{class}."""
    label_form: str = "labels"
    """Or "vote_counts" or "label_probabilities"."""
    classes: tuple[str, ...] = ()
    """Their names, in the order in which numbered labels count them."""
    labels_from: int | None = None
    """The label of the first class: 0 or 1."""
    ignore_label: str | None = None
    match: str | None = None
    """Labels go with items by "position" in the files, or once "sorted" by id."""
    match_inputs: str | None = None
    indices_from: int | None = None
    """Whether beta[1] is an array's first entry (1) or its second (0)."""
    warmup: int | None = None
    """How many draws to leave out at the start of each chain."""
    thin: int = 1
    log_prior: str = ""
    """The variable that holds each draw's log prior density."""
    items: str = ""
    """A range such as 1-100, counted from 1."""

    def __post_init__(self) -> None:
        if self.thin < 1 or (self.warmup or 0) < 0:
            raise ValueError("The thinning must be 1 or more, and the warm-up 0 or more.")

    def item_range(self, count: int) -> slice:
        """The items that were asked for, out of `count`."""
        if not self.items:
            return slice(0, count)
        ends = re.fullmatch(r"\s*(\d{1,12})\s*[-–]\s*(\d{1,12})\s*", self.items)
        if not (ends and 1 <= int(ends[1]) <= int(ends[2]) <= count):
            raise ValueError(f"The items must be a range within 1-{count}, not {quoted(self.items)}.")
        return slice(int(ends[1]) - 1, int(ends[2]))


UNSTATED = Options()
