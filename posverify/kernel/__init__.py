"""The kernel checks the proofs that posverify writes, with Python's standard library alone.

It searches for nothing, and shares no inference with the searches. Read it in this order: trees,
language, models, formulas, cells, results. Here are the few things that they all use.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

Json = Any
T = TypeVar("T")
#: Told the size of each piece of work. A caller may set one that raises, to stop a long check.
METER: ContextVar[Callable[[int], None]] = ContextVar("meter", default=lambda steps: None)


class Refused(Exception):
    """The evidence does not show the claim."""


def require(holds: object, fault: str) -> None:
    """Every check of the kernel is one call of this."""
    if not holds:
        raise Refused(fault)


def reachable(start: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> frozenset[T]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(neighbours(waiting.pop())) - found
        found |= new
        waiting += new
    METER.get()(len(found) // 4)
    return frozenset(found)
