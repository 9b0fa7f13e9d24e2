"""Contrasts and means get programs of their own, since two ends need not be reached together."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from posverify.bounds import Bounds, Objective
from posverify.bounds.judge import exactly
from posverify.bounds.monotone import compliers
from posverify.deadline import OutOfTime
from posverify.decide.effect import Effect
from posverify.decide.violations import tidy
from posverify.errors import TooLarge
from posverify.estimate.quantities import MorePairs, Population, Quantity, Side, are_ordinary
from posverify.models.pair import Pair


def unless_bounded(more: MorePairs, bounds: Bounds | None) -> MorePairs:
    """No search for more pairs is needed where the programs supply them."""

    def pairs(effect: Effect) -> Iterator[Pair]:
        by_programs = effect.sharp and effect.ends and effect.shown != "covers the rows"
        supplied = bounds and (bounds.monotone or by_programs)
        return iter(()) if supplied else more(effect)

    return pairs


def tightest(quantities: Iterable[Quantity], bounds: Bounds | None) -> list[Quantity]:
    """Each quantity with its tightest bounds, and likewise among the treated and the compliers."""
    if bounds is None:
        return list(quantities)
    return [_in_each_population(whole, bounds) for whole in quantities]


def _in_each_population(whole: Quantity, bounds: Bounds) -> Quantity:
    treated, overlap = (part and exactly(part) for part in (whole.treated, whole.overlap))
    if bounds.gave_up:
        return replace(exactly(whole), treated=treated, overlap=overlap)
    tightened = _tightened(whole, bounds)
    if not (whole.versus and whole.has_treated and are_ordinary(whole.sides)):
        return replace(tightened, overlap=overlap)
    treated, compliers = _treated(whole, bounds), _compliers(whole, bounds)
    return replace(tightened, treated=treated, overlap=overlap, compliers=compliers)


def objective_for(
    sides: Sequence[Side], bounds: Bounds, natural: dict[str, str] | None = None
) -> Objective | None:
    """The first side less the second, among those whose treatment would have been `natural`."""
    total = Objective()
    for sign, side in zip((1, -1), sides, strict=False):
        for effect in side.effects:
            if (own := bounds.objective(effect.cell)) is None:
                return None
            own = own.among(Objective.chance((effect.do, natural))) if natural else own
            total += sign * (1 if side.scores is None else Fraction(*effect.outcome.values())) * own
    return total


def _tightened(quantity: Quantity, bounds: Bounds, people: Objective | None = None) -> Quantity:
    """`people` are the compliers, if the quantity is among them."""
    if quantity.verdict not in ("unknown", "not identifiable"):
        return exactly(quantity)
    effects = [effect for side in quantity.sides for effect in side.effects]
    natural = quantity.do if quantity.population == "treated" else None
    objective = objective_for(quantity.sides, bounds, natural)
    objective = objective.among(people) if objective and people else objective
    cells = [] if natural or people else [e.cell for e in effects if e.verdict != "identified"]
    adjusted = all(effect.adjustment is not None for effect in effects)
    found: Quantity = bounds.judge(quantity, objective, cells, adjusted)
    return found


def _open(contrast: Quantity, population: Population) -> Quantity:
    """The contrast in another population, of which nothing is known yet."""
    scores = contrast.sides[0].scores or (0, 1)
    span = tidy(max(scores) - min(scores))
    return Quantity(contrast.sides, "unknown", (-span, span), population=population, share=None)


def _treated(contrast: Quantity, bounds: Bounds) -> Quantity | None:
    treated, ((name, _), *others) = contrast.treated, contrast.do.items()
    after = bounds.graph.descendants([name])
    if others or not after.isdisjoint(contrast.given) or (treated and treated.estimate is not None):
        return treated and exactly(treated)
    if treated is None:
        # With two levels, what the treated would have had follows from the effect of the other.
        other = {effect.verdict for effect in contrast.sides[1].effects}
        if contrast.verdict == "identified" or other != {"identified"}:
            return None
        if len(bounds.data.domains[name]) > 2 or not bounds.is_cheap:
            return None
        people = Objective.chance(({}, contrast.do)).among(Objective.chance(({}, contrast.given)))
        share = bounds.judge(replace(_open(contrast, "treated"), bounds=(0, 1)), people).ends
        if not (share and share.limits and share.limits[1]):
            return None
        treated = replace(_open(contrast, "treated"), share=tidy(float(share.limits[1])))
    found = _tightened(treated, bounds)
    if found.verdict == "unknown" and len(bounds.data.domains[name]) == 2:
        untreated = contrast.sides[1]
        pairs = (effect.certificate for effect in untreated.effects if effect.certificate)
        with suppress(TooLarge, OutOfTime):
            if any(len(set(map(untreated.value_in, pair.models))) > 1 for pair in pairs):
                reason = "the pair of models for the other level disagrees on the treated too"
                found = replace(found, verdict="not identifiable", reason=reason)
    return found if found.ends or contrast.treated else None


def _compliers(contrast: Quantity, bounds: Bounds) -> Quantity | None:
    levels = [side.effects[0].do for side in contrast.sides]
    outcomes = contrast.sides[0].cell.outcomes
    people = compliers(bounds.graph, bounds.data.domains, bounds.monotone, levels, outcomes)
    if people is None or not bounds.graph.descendants(levels[0]).isdisjoint(contrast.given):
        return None
    share = bounds.ends(people.among(Objective.chance(({}, contrast.given))))
    if not share or not share.limits or not share.limits[1]:
        return None
    least, most = share.limits
    unknown = replace(
        _open(contrast, "compliers"), share=tidy(float(most)) if least == most else None
    )
    return _tightened(unknown, bounds, people)
