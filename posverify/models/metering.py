"""Running the kernel within a time limit, and within a limit on its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.kernel import METER, Refused
from posverify.kernel.results import DAMAGED

#: Steps between two looks at the clock.
_SLICE = 2_000
#: What the kernel raises for evidence that it does not accept.
FAULTS = (Refused, *DAMAGED)
#: The time limit of the check that is running. It binds the writing of evidence too.
TIME_LIMIT: ContextVar[Deadline] = ContextVar("time limit")


class _Spent(Exception):
    """Unlike `TooLarge`, this is no `ValueError`, which the kernel would take for damage."""


@contextmanager
def metered(deadline: Deadline, steps: int | None = None) -> Iterator[None]:
    """Stop the kernel by `OutOfTime` or `TooLarge`. The steps do not depend on the machine."""
    limit, spent, due = steps or limits.INFERENCE_STEPS, 0, 0

    def spend(more: int) -> None:
        nonlocal spent, due
        spent += more
        if spent > due:
            due = min(spent + _SLICE, limit)
            deadline.check()
            if spent > limit:
                raise _Spent

    tokens = METER.set(spend), TIME_LIMIT.set(deadline)
    try:
        yield
    except _Spent:
        raise TooLarge(f"the kernel's check is past the limit of {limit:,} steps") from None
    except RecursionError:
        raise TooLarge("it is nested too deeply for the kernel") from None
    finally:
        METER.reset(tokens[0])
        TIME_LIMIT.reset(tokens[1])
