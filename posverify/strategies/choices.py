"""The source of every decision that the strategies make."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from hypothesis import strategies as st

T = TypeVar("T")


class Choices:
    """Decisions from Hypothesis or from a seeded generator. The first option is the simplest."""

    def __init__(self, below: Callable[[int], int]) -> None:
        #: A number from 0 up to, but not including, its argument.
        self.below = below

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def chance(self, times: int, out_of: int) -> bool:
        return self.below(out_of) >= out_of - times

    def take(self, options: Sequence[T], count: int) -> list[T]:
        """Up to `count` different options."""
        left = list(options)
        return [left.pop(self.below(len(left))) for _ in range(min(count, len(left)))]


def strategy_of(build: Callable[[Choices], T]) -> st.SearchStrategy[T]:
    @st.composite
    def drawn(draw: st.DrawFn) -> T:
        return build(Choices(lambda count: draw(_numbers_below(count))))

    return drawn()


@cache
def _numbers_below(count: int) -> st.SearchStrategy[int]:
    # Unlike `integers`, this favours no part of a long range.
    return st.sampled_from(range(count))
