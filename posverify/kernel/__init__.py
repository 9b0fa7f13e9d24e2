"""The kernel checks the proofs that posverify writes, with Python's standard library alone.

It searches for nothing, and shares no inference with the searches. The numbers of theorems are
those of Hwang, Choe, Kwon and Lee, "On Positivity Condition for Causal Inference" (2024). Read
trees, language, models, formulas, cells, bounds and results, in that order.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

Json = Any
Value = Any
T = TypeVar("T")
#: Told the size of each piece of work. A caller may set one that raises, to stop a long check.
METER: ContextVar[Callable[[int], None]] = ContextVar("meter", default=lambda steps: None)


class Refused(Exception):
    """The evidence does not show the claim."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Refused(fault)


def paired(keys: Iterable[T], values: Iterable[Any]) -> dict[T, Any]:
    METER.get()(1)
    return dict(zip(keys, values, strict=True))


def collected(terms: Iterable[tuple[T, Value]]) -> dict[T, Value]:
    """Like terms added up, less those that come to 0."""
    sums: dict[T, Value] = {}
    for key, amount in (listed := list(terms)):
        sums[key] = sums.get(key, 0) + amount
    METER.get()(3 + len(listed) + len(sums))
    return {key: amount for key, amount in sums.items() if amount}


def reachable(start: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> frozenset[T]:
    found = new = set(start)
    while new := {other for one in new for other in neighbours(one)} - found:
        METER.get()(len(new))
        found |= new
    return frozenset(found)
