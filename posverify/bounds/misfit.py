"""Which of the graph's constraints a table breaks, and whether chance explains that.

The p-values are large-sample approximations. They inform the reader, and no verdict rests on them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import comb, erfc, exp, log, prod, sqrt
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from posverify.decide.violations import spelled
from posverify.language.printing import quote_name
from posverify.models.table import Table

if TYPE_CHECKING:
    from flint import fmpq

    from posverify.bounds.diagram import Event
    from posverify.bounds.program import Mixture
    from posverify.bounds.responses import District, Known

_SIGNIFICANT = 0.05
_TERMS_SHOWN = 8


class Broken(NamedTuple):
    #: Allowing for the other constraints of its kind that might have been picked.
    p_value: float
    #: By how many standard errors, negated so that the worst sorts first.
    rank: float
    constraint: str
    #: What the table has in its place.
    found: str = ""


@dataclass(frozen=True)
class Fit:
    """How a table differs from the distribution that was bounded in its place."""

    #: In total variation: the share of people who would have to be moved.
    distance: float
    finding: Literal["rounding", "chance", "against the graph", "untested"] = "rounding"
    constraint: str | None = None
    p_value: float | None = None
    found: str = ""
    #: Whether any bounds are those of the fit.
    used: bool = True

    @classmethod
    def of(cls, distance: float, broken: Sequence[Broken], table: Table) -> Fit:
        if not broken:
            return cls(distance, "untested")
        worst = min(broken)
        if table.people(1) is None:
            return cls(distance, "untested", worst.constraint, None, worst.found)
        finding: Any = "against the graph" if worst.p_value < _SIGNIFICANT else "chance"
        return cls(distance, finding, worst.constraint, worst.p_value, worst.found)

    @property
    def sentence(self) -> str:
        share = f"{self.distance:.2%}" if self.distance >= 1e-4 else f"{self.distance:.0e}"
        rests = "are those of" if self.used else "do not rest on"
        fit = f"The bounds {rests} a fit that moves {share} of the table."
        if self.constraint is None:
            cause = ", as happens when probabilities are rounded" * (self.finding == "rounding")
            return f"No model of the graph gives exactly this table{cause}. {fit}"
        p = self.p_value or 0
        stated = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
        judgement = {
            "chance": f"Chance explains the difference ({stated}).",
            "against the graph": f"Chance does not explain that ({stated}): it is evidence against "
            "the graph, which may lack an edge among these variables.",
        }.get(self.finding, "The weights are not counts, so chance was not tested.")
        breaks = "meets only roughly" if self.finding == "chance" else "breaks"
        start = f"The table {breaks} a constraint of the graph: {self.constraint}{self.found}."
        return f"{start} {judgement} {fit}"

    def to_dict(self) -> dict[str, Any]:
        keys = "distance", "finding", "constraint", "p_value", "used"
        return {key: getattr(self, key) for key in keys}


def broken_inequality(
    known: Known, district: District, table: Table, fit: Mixture, weights: Mapping[Event, fmpq]
) -> Iterator[Broken]:
    """In each block, no model takes the weighted sum of chances higher than the fit does."""
    responses, chances, people = known.responses, known.chances[district], known.people(district)
    blocks: dict[int, dict[tuple[Any, ...], list[Event]]] = {}
    for event, _ in known.constraints(district) if weights else ():
        outside = [item for item in responses.values(event).items() if item[0] not in district]
        strata = blocks.setdefault(fit.block_of.get(min(event)[0], -1), {})
        strata.setdefault(tuple(sorted(outside)), []).append(event)
    cells = prod(len(responses.domains[name]) for name in district)
    for strata in blocks.values():
        terms, variance = dict[Any, float](), 0.0
        for events in strata.values():
            w = np.array([float(weights.get(event, 0)) for event in events])
            # A weight that all the cells of a stratum share only adds a constant.
            w -= w.min() if len(events) == cells else 0
            if w.any():
                terms |= {event: x for event, x in zip(events, w, strict=True) if x > 1e-12}
                both = np.array([[float(chances[e]), float(fit.chance(e))] for e in events])
                size = min(people[event] for event in events) / (table.person or 1)
                spread = (w**2 @ both - (w @ both) ** 2).max()
                variance += spread / size + (w.max() / size) ** 2 / 2
        seen = sum(w * float(chances[event]) for event, w in terms.items())
        most = sum(w * float(fit.chance(event)) for event, w in terms.items())
        if seen > most + 1e-9:
            z, unit = (seen - most) / sqrt(variance), max(terms.values())
            choices = cells * len(strata)
            # Two ways to allow for the choice of the inequality: Bonferroni's and Scheffé's.
            picked = exp(min(700, log(comb(choices, min(len(terms), choices // 2)))))
            p = min(picked * erfc(z / sqrt(2)) / 2, _chi_square_tail(z * z, choices - len(strata)))
            written = [
                f"{w / unit:.3g} " * (f"{w / unit:.3g}" != "1") + _written(known, district, event)
                for event, w in list(terms.items())[:_TERMS_SHOWN]
            ]
            text = f"{' + '.join(written)}{' + ...' * (len(terms) > _TERMS_SHOWN)}"
            found = f", which is {seen / unit:.4g} here"
            yield Broken(min(1, p * len(blocks)), -z, f"{text} <= {most / unit:.4g}", found)


def _written(known: Known, district: District, event: Event) -> str:
    values = known.responses.values(event)
    given = {name: value for name, value in values.items() if name not in district}
    inside = spelled({name: value for name, value in values.items() if name in district})
    if known.responses.graph.descendants(district).isdisjoint(given):
        return f"P({inside} | {spelled(given)})" if given else f"P({inside})"
    return f"P({inside} | do({spelled(given)}))"


def broken_independence(known: Known, table: Table) -> list[Broken]:
    """Pearson's test that each variable ignores the earlier ones outside its conditional."""
    order, found = known.responses.order, []
    for place, name in enumerate(order):
        own = known.conditionals[name]
        if not (others := [n for n in order[:place] if n not in own.given]):
            continue
        rows, finer = table.group(order[:place])
        seen = np.zeros((len(rows), own.weights.shape[1]))
        np.add.at(seen, (finer, own.value), (table.weights / table.total).astype(float))
        pooled = (own.weights / own.weights.sum(axis=1, keepdims=True)).astype(float)
        expected = seen.sum(axis=1, keepdims=True) * pooled[own.stratum[rows]]
        pearson = float(((seen - expected)[expected > 0] ** 2 / expected[expected > 0]).sum())
        freedom = int((np.bincount(own.stratum[rows]) - 1) @ ((pooled > 0).sum(axis=1) - 1))
        if freedom and pearson > 1e-18:
            statistic = pearson * (table.people(table.total) or 1)
            text = f"{quote_name(name)} is independent of {', '.join(map(quote_name, others))}"
            text += f" given {', '.join(map(quote_name, own.given))}" * bool(own.given)
            found.append(Broken(_chi_square_tail(statistic, freedom), -sqrt(statistic), text))
    return [one._replace(p_value=min(1, one.p_value * len(found))) for one in found]


def _chi_square_tail(statistic: float, freedom: int) -> float:
    """By Wilson and Hilferty's cube root, which spares the import of SciPy."""
    spread = 2 / (9 * max(1, freedom))
    return erfc(((statistic / max(1, freedom)) ** (1 / 3) - 1 + spread) / sqrt(2 * spread)) / 2
