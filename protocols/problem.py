"""What `doctor` reports."""

from collections.abc import Callable
from typing import NamedTuple


class Problem(NamedTuple):
    description: str
    remedy: str  # what fixes it, in words or as a command
    fix: Callable[[], object] | None = None  # applied by `doctor --fix`; None if only the user can
    advice: bool = False  # worth knowing, but nothing is broken: it is not fixed unasked and fails nothing
