"""Contrasts and means: sums of effects, each with its own verdict and bounds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, islice, permutations
from typing import Any, Literal
from weakref import WeakKeyDictionary

from posverify.data.cells import is_number
from posverify.deadline import OutOfTime
from posverify.decide.adjusting import Adjustment
from posverify.decide.choice import adjustment_sets
from posverify.decide.effect import Effect, Stored, Verdict
from posverify.decide.sampled import Bounds, Estimate, Interval, Modelled, Positivity
from posverify.decide.violations import tidy
from posverify.derive.reduce import without_values
from posverify.errors import InputError, TooLarge
from posverify.language.query import Domains, Query
from posverify.models.model import Model
from posverify.models.pair import Pair

#: With more treatment levels than this, each is contrasted only with the first.
MOST_PAIRED_LEVELS = 12
_MOST_PAIRS = 4
_IDLE = "the two levels differ only in treatments that cannot reach the outcome"
_CONDITIONED: WeakKeyDictionary[Adjustment, Adjustment | None] = WeakKeyDictionary()

MorePairs = Callable[[Effect], Iterator[Pair]]
Population = Literal["everyone", "treated", "overlap", "compliers"]


@dataclass(frozen=True, eq=False)
class Side:
    """At one treatment level: one cell's chance, or the mean of a numeric outcome."""

    effects: Sequence[Effect]
    #: The outcome's value in each cell, for a mean.
    scores: Sequence[float] | None = None

    @property
    def cell(self) -> Query:
        """The first cell. Those of a mean differ only in their outcomes."""
        return self.effects[0].cell

    @property
    def setting(self) -> object:
        return self.cell.do, self.cell.given

    @property
    def key(self) -> object:
        """What it asks, which stays the same as its effects gain their intervals."""
        return self.cell, self.scores is None

    @property
    def possible(self) -> Bounds:
        return (0.0, 1.0) if self.scores is None else (min(self.scores), max(self.scores))

    def bounds(self, cells: Sequence[Bounds]) -> Bounds:
        """Its bounds, given those of each effect."""
        if self.scores is None:
            return cells[0]
        ranked = sorted(zip(self.scores, cells, strict=True))
        least = _filled_from_the_front(ranked)
        # Summed in two orders, one mean would differ in its last digit.
        is_open = any(low < high for low, high in cells)
        return least, max(least, _filled_from_the_front(ranked[::-1])) if is_open else least

    def value_in(self, model: Model) -> Fraction | None:
        chances = [p for effect in self.effects if (p := model.effect(effect.cell)) is not None]
        if not chances:
            return None
        if self.scores is None:
            return chances[0]
        scores = (Fraction(*effect.outcome.values()) for effect in self.effects)
        return sum((score * p for score, p in zip(scores, chances, strict=True)), Fraction(0))


def _filled_from_the_front(ranked: Sequence[tuple[float, Bounds]]) -> float:
    """The mean if the mass that is not accounted for goes to the first values with room for it."""
    spare = max(0.0, 1 - sum(low for _, (low, _) in ranked))
    mean = 0.0
    for score, (low, high) in ranked:
        more = min(spare, high - low)
        mean, spare = mean + score * (low + more), spare - more
    return mean


@dataclass(frozen=True, eq=False)
class Quantity:
    """One side, or the difference between two."""

    sides: tuple[Side, ...]
    verdict: Verdict
    bounds: Bounds
    estimate: float | None = None
    reason: str | None = None
    #: A pair for one of the cells, whose models disagree on this quantity too.
    certificate: Pair | None = None
    interval: Interval | None = None
    positivity: Positivity | None = None
    modelled: Modelled | None = None
    #: For a contrast of two chances: the first over the second, and likewise their odds.
    ratio: Estimate | None = None
    odds_ratio: Estimate | None = None
    population: Population = "everyone"
    #: How much of everyone that population is.
    share: float | None = 1.0
    #: False where some people have no treatment of their own, so "the treated" would count them.
    has_treated: bool = True
    #: The same contrast in other populations. These are different questions.
    treated: Quantity | None = None
    overlap: Quantity | None = None
    compliers: Quantity | None = None
    #: The widest range that models were found to reach, and the evidence for both ends.
    attained: Bounds | None = None
    ends: Any = field(default=None, repr=False)
    #: Whether the kernel accepted the verdict.
    checked: bool = False

    @property
    def forced(self) -> bool:
        """Whether the graph alone makes this contrast 0."""
        return self.reason == _IDLE

    @property
    def sharp(self) -> bool:
        return self.attained == self.bounds

    @property
    def do(self) -> dict[str, str]:
        return self.sides[0].effects[0].do

    @property
    def versus(self) -> dict[str, str] | None:
        """The treatment level that is subtracted."""
        return self.sides[1].effects[0].do if len(self.sides) > 1 else None

    @property
    def given(self) -> dict[str, str]:
        return self.sides[0].effects[0].given

    @property
    def mean(self) -> str | None:
        """The outcome whose mean this is, if it is one."""
        return None if self.sides[0].scores is None else self.sides[0].cell.outcomes[0]

    @property
    def outcome(self) -> dict[str, str]:
        return {} if self.mean else self.sides[0].effects[0].outcome

    def to_dict(self, stored: Stored | None = None) -> dict[str, Any]:
        answer = {"verdict": self.verdict, "estimate": self.estimate, "bounds": list(self.bounds)}
        answer |= {"attained": self.attained and list(self.attained), "sharp": self.sharp}
        answer |= _written(self, "interval", "modelled")
        if self.population != "everyone":
            return answer | {"share": self.share, "reason": self.reason}
        data: dict[str, Any] = {"do": self.do, "outcome": self.outcome, "given": self.given}
        data |= {"mean": self.mean, **answer, "reason": self.reason, "checked": self.checked}
        data["certificate"] = self.certificate and self.certificate.to_dict(stored or Stored())
        data |= _written(self, "positivity")
        if self.versus is not None:
            data["versus"] = self.versus
            data |= _written(self, "ratio", "odds_ratio", "treated", "overlap", "compliers")
        return data


Answer = Effect | Quantity


def sides_of(answer: Answer) -> tuple[Side, ...]:
    return answer.sides if isinstance(answer, Quantity) else (Side([answer]),)


def _written(answer: Quantity, *names: str) -> dict[str, Any]:
    return {name: (part := getattr(answer, name)) and part.to_dict() for name in names}


def difference(parts: Sequence[Bounds]) -> Bounds:
    (low, high), (least, most) = parts[0], parts[1] if len(parts) > 1 else (0.0, 0.0)
    return tidy(low - most), tidy(high - least)


def cell_sides(effects: Sequence[Effect]) -> list[Side]:
    return [Side([effect]) for effect in effects]


def has_mean(query: Query, domains: Domains) -> bool:
    (name, *others) = query.outcomes
    return not others and query.outcome[0] in query.ranging and all(map(is_number, domains[name]))


def mean_sides(effects: Sequence[Effect]) -> list[Side]:
    arms: dict[object, list[Effect]] = {}
    for effect in effects:
        arms.setdefault((effect.cell.do, effect.cell.given), []).append(effect)
    return [Side(arm, [float(*e.outcome.values()) for e in arm]) for arm in arms.values()]


def contrasts(
    sides: Sequence[Side],
    more: MorePairs,
    idle: Collection[str] = (),
    against: object = None,
    has_treated: bool = True,
) -> Iterator[Quantity]:
    """Each treatment level less each other, at the same outcome and conditions.

    The `idle` treatments cannot reach the outcome, so levels that differ only in them are equal.
    With `against`, only that level is subtracted.
    """
    alike: dict[object, list[Side]] = {}
    for side in sides:
        alike.setdefault((side.cell.given, side.cell.outcome), []).append(side)
    for levels in alike.values():
        few = len(levels) <= MOST_PAIRED_LEVELS
        done: dict[tuple[Side, ...], Quantity] = {}
        pairs = permutations(levels, 2) if few else ((side, levels[0]) for side in levels[1:])
        if against:
            base = next(side for side in levels if side.effects[0].do == against)
            pairs = ((side, base) for side in levels if side is not base)
        for pair in pairs:
            if reverse := done.get(pair[::-1]):
                low, high = (tidy(-end) for end in reverse.bounds[::-1])
                estimate = None if reverse.estimate is None else low
                done[pair] = replace(reverse, sides=pair, bounds=(low, high), estimate=estimate)
            elif _differ_only_in(idle, pair):
                estimate = 0.0 if pair[0].effects[0].violations.measured else None
                done[pair] = Quantity(pair, "identified", (0.0, 0.0), estimate, _IDLE)
            else:
                done[pair] = quantity(pair, more)
            yield _with_other_populations(replace(done[pair], has_treated=has_treated))


def _differ_only_in(idle: Collection[str], sides: Sequence[Side]) -> bool:
    first, second = (side.effects[0] for side in sides)
    differing = (name for name, value in first.do.items() if value != second.do[name])
    # A condition that some model makes impossible leaves the contrast undefined there.
    defined = not first.given or first.verdict == second.verdict == "identified"
    return defined and all(name in idle for name in differing)


def quantity(sides: tuple[Side, ...], more: MorePairs) -> Quantity:
    effects = [effect for side in sides for effect in side.effects]
    bounds = difference([side.bounds([e.bounds for e in side.effects]) for side in sides])
    if all(effect.verdict == "identified" for effect in effects):
        measured = all(effect.estimate is not None for effect in effects)
        return Quantity(sides, "identified", bounds, bounds[0] if measured else None)
    for verdict in ("undefined", "needs a model"):
        if effect := next((effect for effect in effects if effect.verdict == verdict), None):
            return Quantity(sides, effect.verdict, bounds, reason=effect.reason)
    refuted = {id(e.certificate.models): (e, e.certificate) for e in effects if e.certificate}
    own = [pair for _, pair in refuted.values()]
    others = (pair for effect, _ in refuted.values() for pair in islice(more(effect), _MOST_PAIRS))
    try:
        for pair in chain(own, others):
            if _moves(pair, sides):
                return Quantity(sides, "not identifiable", bounds, certificate=pair)
    except (OutOfTime, TooLarge) as error:
        return Quantity(sides, "unknown", bounds, reason=str(error))
    reason = "it rests on effects that are not identified, but no pair that was found moves it"
    return Quantity(sides, "unknown", bounds, reason=reason)


def _moves(pair: Pair, sides: Sequence[Side]) -> bool:
    try:
        first, second = (_value_in(model, sides) for model in pair.models)
    except TooLarge:
        raise
    except InputError:  # One level's models need not say how a natural effect's worlds are joined.
        return False
    return first != second


def _value_in(model: Model, sides: Sequence[Side]) -> Fraction | None:
    values = [value for side in sides if (value := side.value_in(model)) is not None]
    return values[0] - sum(values[1:]) if len(values) == len(sides) else None


def are_ordinary(sides: Sequence[Side]) -> bool:
    return all(type(side.cell) is Query for side in sides)


def stratifier(sides: Sequence[Side]) -> Adjustment | None:
    """An adjustment within whose strata both levels are as good as random, if there is one."""
    cell = sides[0].cell
    if not are_ordinary(sides):
        return None
    sources = (side.effects[0].source for side in sides)
    route = next((source for source in sources if isinstance(source, Adjustment)), None)
    if route and set(route.query.covariates) != set(cell.covariates):
        route = _keeping_conditions(route, without_values(cell))
    if route is None or set(route.query.treatments) != set(cell.treatments):
        return None
    return route if route.adjust and not route.adjusts_for_descendants else None


def _keeping_conditions(route: Adjustment, query: Query) -> Adjustment | None:
    """A condition that leaves the effect alone may still decide who is treated."""
    if route not in _CONDITIONED:
        sets = [adjust for own, adjust in adjustment_sets(route.graph, query) if own == query]
        adjust = route.adjust if route.adjust in sets else next(iter(sets), None)
        _CONDITIONED[route] = None if adjust is None else replace(route, query=query, adjust=adjust)
    return _CONDITIONED[route]


def _with_other_populations(contrast: Quantity) -> Quantity:
    """Where one adjustment serves both levels, reweight its strata."""
    ours, theirs = (side.effects[0] for side in contrast.sides)
    if contrast.verdict == "undefined" or not ours.violations.measured:
        return contrast
    if (route := stratifier(contrast.sides)) is None:
        return contrast
    first, second = route.arm(ours.cell), route.arm(theirs.cell)

    def among(population: Population, weights: Any) -> Quantity | None:
        if not weights.any():
            return None
        read = route.reader_among(weights)
        bounds = difference(
            [s.bounds([read(e.cell).bounds for e in s.effects]) for s in contrast.sides]
        )
        share = tidy(weights.sum() / first.population.sum())
        found = Quantity(
            contrast.sides, "identified", bounds, bounds[0], population=population, share=share
        )
        if read(ours.cell).defined and read(theirs.cell).defined:
            return found
        reason = "some strata of the treated never have the other level"
        return replace(found, verdict="unknown", estimate=None, reason=reason)

    shared = first.population * ((first.treated > 0) & (second.treated > 0))
    treated = among("treated", first.treated) if contrast.has_treated else None
    return replace(contrast, treated=treated, overlap=among("overlap", shared))
