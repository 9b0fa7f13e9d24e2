"""A model that gives the table, or else the nearest that any model comes to it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod

from flint import fmpq

from posverify.bounds.diagram import Event
from posverify.bounds.misfit import Broken, Fit, broken_independence, broken_inequality
from posverify.bounds.program import ALWAYS, Block, Mixture, Program
from posverify.bounds.responses import District, Known
from posverify.bounds.search import Point
from posverify.bounds.simplex import ONE, ZERO, Infeasible
from posverify.deadline import Deadline
from posverify.models.table import Table

#: Probabilities as people save them meet the graph's equalities no more closely than this.
ROUNDING = 1e-6
_PRICE_UNIT = 10**6


@dataclass(frozen=True, eq=False)
class FittedTable:
    known: Known
    #: One model that has the known chances.
    base: Point
    #: The chances that do not follow from the table's conditionals.
    moved: Mapping[Event, fmpq]
    #: None if the model gives the table exactly.
    fit: Fit | None = None
    #: Whether the known chances fix a distribution that has exactly the table's cells.
    same_support: bool = True


def fitted(
    known: Known, table: Table, impossible: Sequence[Mapping[str, str]], deadline: Deadline
) -> FittedTable:
    base, chances = {}, dict(known.chances)
    moved: dict[Event, fmpq] = {}
    broken: list[Broken] = []
    for district, own in known.chances.items():
        try:
            base[district] = any_mixture(known, district, deadline)
        except Infeasible:
            base[district], weights = _nearest(known, district, table, impossible, deadline)
            chances[district] = new = {event: base[district].chance(event) for event in own}
            for conditional in map(known.conditionals.__getitem__, district):
                for before, events, _ in conditional.strata():
                    moved |= {e: new[e] for e in events if before in moved or new[e] != own[e]}
            broken += broken_inequality(known, district, table, base[district], weights)
    shares = [ONE] * len(table.codes)
    for district, own in chances.items():
        deadline.check()
        events = known.conditionals[district[-1]].row_events()
        shares = [share * own[event] for share, event in zip(shares, events, strict=True)]
    seen, fit = [fmpq(weight, table.total) for weight in table.weights.tolist()], None
    if shares != seen:
        distance = float(sum((max(p - q, ZERO) for p, q in zip(seen, shares, strict=True)), ZERO))
        fit = Fit(distance)
        if distance >= ROUNDING or table.counted:
            fit = Fit.of(distance, broken + broken_independence(known, table), table)
    same_support = not fit or (all(shares) and sum(shares, ZERO) == 1)
    return FittedTable(replace(known, chances=chances), base, moved, fit, same_support)


def any_mixture(known: Known, district: District, deadline: Deadline) -> Mixture:
    """Response types that have the district's known chances. Raises `Infeasible` if none do."""
    constraints, responses = known.constraints(district), known.responses
    parents = responses.graph.parents
    outside = set(responses.graph.with_parents(district)).difference(district)
    if not known.defiers[district] and all(outside.issubset(parents[name]) for name in district):
        # Each stratum has responses of its own, so its cells can serve as the types.
        blocks: dict[int, Block] = {}
        for (event, _), chance in constraints.items():
            blocks.setdefault(min(event)[0], []).append((chance, dict(event)))
        return Mixture(list(blocks.values()))
    program = Program(constraints, known.banned(district), (), responses.sizes, deadline)
    return program.maximize({}).mixture


def _nearest(
    known: Known,
    district: District,
    table: Table,
    impossible: Sequence[Mapping[str, str]],
    deadline: Deadline,
) -> tuple[Mixture, dict[Event, fmpq]]:
    """The mixture that moves the fewest people, and the weights of a broken inequality."""
    constraints, sizes = known.constraints(district), known.responses.sizes
    people = known.people(district)
    prices = [
        fmpq(int(people[event] / table.total * _PRICE_UNIT) + 1, _PRICE_UNIT)
        for event, _ in constraints
    ]
    if not table.counted:
        # What is only rounded keeps its zeros.
        with suppress(Infeasible):
            strict = Program(constraints, known.banned(district), (), sizes, deadline, prices)
            if float((best := strict.maximize({})).value) > -ROUNDING * float(min(prices)):
                return best.mixture, {}
    empty = [event for event, chance in known.chances[district].items() if not chance]
    patterns = [pattern for pattern in impossible if not pattern.keys().isdisjoint(district)]
    # An empty cell stays so if a person in it could have a combination that is declared impossible.
    declared = {
        event: None
        for event in (empty if patterns else ())
        for cell in [known.responses.values(event)]
        if any(all(cell.get(name, v) == v for name, v in pattern.items()) for pattern in patterns)
    }
    banned, empty = [*declared, *known.defiers[district]], [e for e in empty if e not in declared]
    program = Program(constraints, banned, empty, sizes, deadline, prices)
    weights = {event: -y for (event, _), y in program.maximize({}).multipliers.items()}
    # Of the nearest fits, the one that puts least in the empty cells.
    penalty = -min(prices) / prod(len(known.responses.domains[n]) for n in district) / 100
    return program.maximize({ALWAYS: ZERO} | dict.fromkeys(empty, penalty)).mixture, weights
