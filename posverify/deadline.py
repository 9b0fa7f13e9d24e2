"""Time limits for searches."""

import math
import time
from copy import copy
from numbers import Real

from posverify.errors import InputError, kind_of

DEFAULT_TIMEOUT = 30.0
#: Seconds past the limit for which steps that search nothing still go on.
_GRACE = 0.2


class OutOfTime(Exception):
    """A search reached its time limit. Public calls turn this into the verdict `unknown`."""


class Deadline:
    """The moment at which a search must stop. `None` seconds means never."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, float | Real) and seconds >= 0):
            raise InputError(
                f"timeout must be a number of seconds, 0 or more, not {kind_of(seconds)}"
            )
        self.seconds = math.inf if seconds is None else float(seconds)
        self._end = time.monotonic() + self.seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def less(self, seconds: float) -> "Deadline":
        """The same limit, for a stage that must leave so much time to later ones."""
        earlier = copy(self)
        earlier._end -= seconds
        return earlier

    @property
    def is_overdue(self) -> bool:
        """Whether even steps that search nothing must now be left out."""
        return time.monotonic() >= self._end + _GRACE

    @property
    def reached(self) -> str:
        return f"the time limit of {self.seconds:g} s was reached"

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise OutOfTime(self.reached)
