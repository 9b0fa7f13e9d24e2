"""What is bounded: weighted sums of counterfactual chances, and their ratios."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from posverify.language.query import Query, values_of

Values = tuple[tuple[str, str], ...]
#: For each world, what is set in it and what happens in it. With no world, it is certain.
Counterfactual = tuple[tuple[Values, Values], ...]
Sum = tuple[tuple[Fraction, Counterfactual], ...]
CERTAIN: Sum = ((Fraction(1), ()),)


@dataclass(frozen=True)
class Objective:
    """A sum of ratios. Build one from `of` or `chance`, with `+`, `-`, `/` and `number *`."""

    ratios: tuple[tuple[Sum, Sum], ...] = ()

    @classmethod
    def chance(cls, *worlds: tuple[Mapping[str, str], Mapping[str, str]]) -> Objective:
        """The chance that each `(do, event)` holds in one person.

        In an event, a treatment stands for the value that it would have had anyway.
        """
        event = tuple((_values(do), _values(event)) for do, event in worlds if event)
        return cls(((((Fraction(1), event),), CERTAIN),))

    @classmethod
    def of(cls, cell: Query) -> Objective:
        do, given = values_of(cell.do), values_of(cell.given)
        return cls.chance((do, values_of(cell.outcome))).among(cls.chance((do, given)))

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

    def __sub__(self, other: Objective) -> Objective:
        return self + -1 * other

    def __truediv__(self, other: Objective) -> Objective:
        assert all(bottom == CERTAIN for _, bottom in self.ratios + other.ratios)
        return Objective(tuple((top, other.ratios[0][0]) for top, _ in self.ratios))


def _values(values: Mapping[str, str]) -> Values:
    return tuple(sorted(values.items()))


def _joined(first: Counterfactual, second: Counterfactual) -> Counterfactual:
    worlds: dict[Values, Values] = {}
    for do, event in first + second:
        worlds[do] = tuple(sorted({*worlds.get(do, ()), *event}))
    return tuple(worlds.items())
