"""A continuous column that a query only compares with numbers is cut there, if nothing is lost."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from posverify.data.source import Source
from posverify.estimate.rules import only_compared
from posverify.graphs.graph import Graph
from posverify.language.counterfactual import query_of
from posverify.language.expressions import Expression, meaning, stated
from posverify.language.regimes import Range, Rule
from posverify.models.table import Array
from posverify.tasks.check_arms import Arms
from posverify.tasks.check_model import has_formula, needing_levels

_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
#: Bins are closed on the left. With the variable on the left, or on the right, these tests are not.
_CLOSED: tuple[dict[type, ast.cmpop], ...] = (
    {ast.Gt: ast.GtE(), ast.LtE: ast.Lt()},
    {ast.Lt: ast.LtE(), ast.GtE: ast.Gt()},
)


@dataclass(frozen=True)
class Thresholds:
    """Cut points, with the graph and the queries that are about the binned columns."""

    bins: Mapping[str, list[float]]
    graph: Graph
    arms: Arms

    @classmethod
    def of(cls, source: Source, graph: Graph, arms: Arms) -> Thresholds | None:
        """A bin leaves a confounder free to confound, so such a column is kept for a model."""
        names = source.continuous.intersection(arms.roles.variables) - needing_levels(arms)
        for test in arms.expressions:
            names -= set(test.names) - only_compared(test)
            names -= {name for name, sign, _ in test.compared() if not isinstance(sign, _ORDER)}
        names &= {name for test in arms.expressions for name in test.names}
        if covariates := names.difference(arms.roles.outcomes):
            others = source.continuous - names - needing_levels(arms)
            coarse = _coarsened(graph, covariates).hide(others.difference(arms.roles.variables))
            if not has_formula(coarse, arms) and has_formula(graph, arms):
                names -= covariates
        if not names:
            return None
        numbers = source.sample(names).numbers
        parts = ((query.outcome, query.do, query.given) for query in arms.queries)
        closed = (query_of(*([_closed(x, numbers) for x in xs] for xs in part)) for part in parts)
        arms = Arms(tuple(closed))
        cuts = {(name, value) for test in arms.expressions for name, _, value in test.compared()}
        bins = {name: sorted({float(meaning(v)) for n, v in cuts if n == name}) for name in names}
        return cls(bins, _coarsened(graph, names), arms)

    @property
    def notes(self) -> list[str]:
        return [
            f"{name} is continuous, and was cut where the query tests it. The verdicts are about "
            "those bins, and take its exact value for unobserved."
            for name in sorted(self.bins)
        ]


def _coarsened(graph: Graph, names: Collection[str]) -> Graph:
    """Each of these becomes a mere sign of a latent, which has its causes and its effects."""
    taken = {*graph.nodes, *graph.latent}
    exact = {name: f"{name}_exact" for name in names if graph.children[name]}
    while not taken.isdisjoint(exact.values()):
        exact = {name: f"{latent}_" for name, latent in exact.items()}
    arrows, arcs = (
        [(exact.get(a, a), exact.get(b, b)) for a, b in edges]
        for edges in (graph.drawn_directed, graph.drawn_bidirected)
    )
    return Graph(
        [*arrows, *((latent, name) for name, latent in exact.items())],
        arcs,
        graph.nodes,
        latent=[*graph.latent, *exact.values()],
        exposure=graph.exposure,
        outcome=graph.outcome,
        adjusted=set(graph.adjusted).difference(exact),
    )


def _closed(term: Any, numbers: Mapping[str, Array]) -> Any:
    """`age > 40` as `age >= 41`, where 41 is the next number seen."""
    if not isinstance(term, Rule | Range):
        return term
    test = term.expression
    tree = _Closer({f"_{n}": numbers.get(name) for n, name in enumerate(test.names)}).visit(
        ast.parse(test.template, mode="eval").body
    )
    return replace(term, expression=Expression.of(tree, test.symbols))


class _Closer(ast.NodeTransformer):
    def __init__(self, numbers: Mapping[str, Array | None]) -> None:
        self.numbers = numbers

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        tests: list[ast.expr] = []
        changed = False
        for sign, pair in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
            sides = list(pair)
            for place, side in enumerate(pair):
                seen = self.numbers.get(side.id) if isinstance(side, ast.Name) else None
                if seen is None:
                    continue
                exact = meaning(stated(pair[1 - place]))
                cut, is_open = float(exact), type(sign) in _CLOSED[place]
                if is_open and (seen == cut).any():
                    cut = float(seen[seen > cut].min()) if (seen > cut).any() else cut + 1
                if is_open or meaning(repr(cut)) != exact:  # The column is read as floats.
                    sides[1 - place] = ast.Constant(int(cut) if cut.is_integer() else cut)
                    sign, changed = _CLOSED[place].get(type(sign), sign), True
            tests.append(ast.Compare(sides[0], [sign], sides[1:]))
        return node if not changed else ast.BoolOp(ast.And(), tests) if tests[1:] else tests[0]
