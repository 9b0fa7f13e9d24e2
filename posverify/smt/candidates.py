"""Candidates of witnesses at given sizes, from the support and the probability encodings.

Each solution gives a group of candidates, plainest first, of which the caller keeps the first that
passes the check. There is no group exactly when the encoding is unsatisfiable.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import cycle

from posverify.language import terms as t
from posverify.models.distribution import Distribution
from posverify.models.mechanism import Mechanism, Row, certain, uniform
from posverify.models.model import Model
from posverify.smt.chase import Chase
from posverify.smt.decoding import Candidate, Tables, even_tables, tidy_model
from posverify.smt.fewest import Fewest
from posverify.smt.probability import Parametric, Probability
from posverify.smt.sat import TooHard
from posverify.smt.smtlib import joined
from posverify.smt.solvers import Z3, Reply
from posverify.smt.support import Scope, Support

_SMALL = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 40, 50, 100, 200)
_DENOMINATORS = (*_SMALL, 10**3, 10**4, 10**6, 10**12)
_EFFORT_TO_SHRINK = 300_000
_LIMITED_EFFORT = 1_000_000
_MOST_CELLS_TO_SHRINK = 1_000
_RANDOM_MODELS = 60


def from_support(encoding: Support, dense: bool) -> Iterator[Iterable[Candidate]]:
    counted = [-cell if dense else cell for cell in encoding.cells.values()]
    for true in Fewest(encoding.circuit, counted, encoding.deadline):
        if relations := encoding.relations:
            yield [tidy_model(relations, even_tables(relations, true), encoding.deadline)]
        else:
            cells = [cell for cell, literal in encoding.cells.items() if literal in true]
            yield [Distribution(encoding.domains, dict.fromkeys(cells, Fraction(1, len(cells))))]


def from_probability(
    encoding: Probability, z3: Z3, optional: bool
) -> Iterator[Iterable[Candidate]]:
    """At `optional` sizes it gives up early, to leave time for the rest of the search."""
    script, reals = encoding.script, encoding.reals
    effort = _LIMITED_EFFORT if optional or not encoding.linear else 0
    while (reply := z3.run(script, effort)).status == "sat":
        reply = _with_few_cells(encoding, script, reply, z3)
        cells = {cell: p for cell, name in reals.items() if (p := _number(reply, name)) > 0}
        if isinstance(encoding, Parametric):
            yield _solved_models(encoding, reply)
        elif encoding.relations:
            yield _guessed_models(encoding, reply, cells)
        else:
            yield _distributions(encoding, cells)
        same = [f"({'>' if cell in cells else '='} {name} 0.0)" for cell, name in reals.items()]
        script += f"(assert (not {joined('and', same)}))\n"
    if reply.status == "unknown":
        raise TooHard


def from_chase(chase: Chase) -> Iterator[tuple[Distribution, Scope]]:
    """The chase's world, with the values of the free symbols.

    The chase never uses a value twice, so at first each variable's unnamed values are merged.
    """
    problem = chase.problem
    named = {value: term.value for term, value in chase.scope.items() if isinstance(term, t.Fixed)}
    for merged in (True, False):
        domains, texts = {}, dict(named)
        for name, values in chase.values.items():
            unnamed = [value for value in values if value not in named]
            size = len(problem.named.get(name, ())) + (1 if merged else len(unnamed))
            domains[name] = problem.domain(name, size)
            spare = [text for text in domains[name] if text not in problem.named.get(name, ())]
            texts |= zip(unnamed, cycle(spare or domains[name]), strict=False)
        cells = [
            tuple(texts[min(cell.intersection(values))] for values in chase.values.values())
            for cell in chase.cells
        ]
        scope = {s: texts[value] for s, value in chase.scope.items() if isinstance(s, t.Symbol)}
        yield Distribution(domains, dict.fromkeys(cells, Fraction(1, len(set(cells))))), scope


def _number(reply: Reply, name: str) -> Fraction:
    return Fraction(reply.values.get(name, 0))


def _with_few_cells(encoding: Probability, script: str, reply: Reply, z3: Z3) -> Reply:
    names = encoding.reals.values()
    if encoding.linear and len(names) <= _MOST_CELLS_TO_SHRINK:
        count = joined("+", [f"(ite (> {name} 0.0) 1.0 0.0)" for name in names])
        for most in range(1, min(7, sum(_number(reply, name) > 0 for name in names))):
            limited = f"{script}(assert (<= {count} {most}.0))\n"
            if (smaller := z3.run(limited, _EFFORT_TO_SHRINK)).status == "sat":
                return smaller
    return reply


def _rounded(row: Sequence[Fraction], denominator: int | None) -> Row:
    """The nearest row of this denominator. `None` only normalises."""
    total = sum(row)
    if denominator is None:
        return tuple(p / total for p in row)
    ends, running = [0], Fraction(0)
    for p in row:
        running += p
        ends.append(round(running / total * denominator))
    return tuple(Fraction(ends[n + 1] - ends[n], denominator) for n in range(len(row)))


def _distributions(
    encoding: Probability, cells: Mapping[tuple[str, ...], Fraction]
) -> Iterator[Distribution]:
    exact = list(cells.values())
    largest = max(p.denominator for p in exact)
    rows = [uniform(len(exact)), *(_rounded(exact, d) for d in _DENOMINATORS if d < largest)]
    for row in dict.fromkeys([*rows, _rounded(exact, None)]):
        if all(row):
            yield Distribution(encoding.domains, dict(zip(cells, row, strict=True)))


def _guessed_models(
    encoding: Probability, reply: Reply, cells: Mapping[tuple[str, ...], Fraction]
) -> Iterator[Model]:
    """Models of the graph near the solver's distribution, which itself may be none."""
    relations, deadline = encoding.relations, encoding.deadline
    assert relations
    true = {int(name[1:]) for name, value in reply.values.items() if value == "true"}
    even = even_tables(relations, true)
    yield tidy_model(relations, even, deadline)
    for distribution in _distributions(encoding, cells):
        yield _fitted(encoding, distribution)
    rng = random.Random(0)

    def skewed(row: Row) -> Row:
        return _rounded([p * rng.choice((1, 1, 3, 9, 19, 99)) for p in row], None)

    for _ in range(_RANDOM_MODELS):
        tables = {name: {s: skewed(r) for s, r in rows.items()} for name, rows in even.items()}
        yield tidy_model(relations, tables, deadline)


def _fitted(encoding: Probability, distribution: Distribution) -> Model:
    """The distribution itself if one latent reaches all; else its conditionals on the parents."""
    projection, domains = encoding.problem.projection, encoding.domains
    assert projection
    mechanisms: dict[str, Mechanism] = {}
    if [cause.members for cause in projection.causes] == [projection.nodes]:
        latent = projection.causes[0].name
        for place, (name, domain) in enumerate(domains.items()):
            picks = [certain(domain.index(cell[place]), len(domain)) for cell in distribution.cells]
            mechanisms[name] = Mechanism(
                (latent,), {(n,): r for n, r in enumerate(picks)}
            ).abridged()
        return Model(domains, {latent: tuple(distribution.cells.values())}, mechanisms)
    for name, parents in projection.parents.items():
        joint = distribution.marginal((*parents, name))
        mechanisms[name] = Mechanism(
            parents,
            {
                setting: tuple(joint.get((*setting, value), 0) / p for value in domains[name])
                for setting, p in distribution.marginal(parents).items()
            },
        ).abridged()
    return Model(domains, {}, mechanisms)


def _solved_models(encoding: Parametric, reply: Reply) -> Iterator[Model]:
    assert encoding.relations
    for denominator in (*_DENOMINATORS, None):
        tables: Tables = {name: {} for name in encoding.rows}
        for name, table in encoding.rows.items():
            for setting, unknowns in table.items():
                row = [max(Fraction(0), _number(reply, unknown)) for unknown in unknowns[:-1]]
                rest = max(Fraction(0), Fraction(1) - sum(row))
                tables[name][setting] = _rounded([*row, rest], denominator)
        yield tidy_model(encoding.relations, tables, encoding.deadline)
