"""What is bounded: weighted sums of counterfactual chances, and their ratios."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

Values = tuple[tuple[str, str], ...]
#: For each world, what is set in it and what happens in it. With no world, it is certain.
Counterfactual = tuple[tuple[Values, Values], ...]
Sum = tuple[tuple[Fraction, Counterfactual], ...]
CERTAIN: Sum = ((Fraction(1), ()),)


@dataclass(frozen=True)
class Objective:
    """A sum of ratios. Build one from `chance` and `among`, with `+` and `number *`."""

    ratios: tuple[tuple[Sum, Sum], ...] = ()

    @classmethod
    def chance(cls, *worlds: tuple[Mapping[str, str], Mapping[str, str]]) -> Objective:
        """The chance that each `(do, event)` holds in one person.

        In an event, a treatment stands for the value that it would have had anyway.
        """
        return cls(((((Fraction(1), counterfactual(*worlds)),), CERTAIN),))

    def among(self, people: Objective) -> Objective:
        """This objective among the people for whom an event, made by `chance`, holds."""
        ((((_, condition),), _),) = people.ratios

        def both(terms: Sum) -> Sum:
            return tuple((weight, _joined(event, condition)) for weight, event in terms)

        return Objective(tuple((both(top), both(bottom)) for top, bottom in self.ratios))

    @property
    def treatments(self) -> set[str]:
        """The variables that some world sets."""
        events = (event for ratio in self.ratios for terms in ratio for _, event in terms)
        return {name for event in events for do, _ in event for name, _ in do}

    def __add__(self, other: Objective) -> Objective:
        tops: dict[Sum, Sum] = {}
        for top, bottom in self.ratios + other.ratios:
            tops[bottom] = tops.get(bottom, ()) + top
        return Objective(tuple((top, bottom) for bottom, top in tops.items()))

    def __rmul__(self, factor: Fraction | int) -> Objective:
        return Objective(
            tuple((tuple((factor * w, e) for w, e in top), bottom) for top, bottom in self.ratios)
        )


def counterfactual(*worlds: tuple[Mapping[str, str], Mapping[str, str]]) -> Counterfactual:
    return tuple((tuple(sorted(do.items())), tuple(sorted(e.items()))) for do, e in worlds if e)


def _joined(first: Counterfactual, second: Counterfactual) -> Counterfactual:
    worlds: dict[Values, Values] = {}
    for do, event in first + second:
        worlds[do] = tuple(sorted({*worlds.get(do, ()), *event}))
    return tuple(worlds.items())
