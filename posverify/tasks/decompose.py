"""`decompose`: the c-factors of a distribution, by Theorem 5.1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from posverify.derive.plan import Plan
from posverify.derive.q_decomposition import Anchor, Cases, Decomposer, checked_order
from posverify.derive.simplify import simplify
from posverify.errors import InputError, listing
from posverify.graphs.convert import as_graph
from posverify.language.terms import Condition, Formula
from posverify.tasks.result import Result, Status


@dataclass(frozen=True)
class CFactor:
    """Q[district]: the district's distribution when everything else is set by intervention."""

    district: tuple[str, ...]
    #: The first and last position of each of the district's runs in the order, counted from 1.
    anchors: tuple[Anchor, ...]
    formula: Formula
    #: Case (i): where this holds, the c-factor is the formula's product of ratios.
    computable: Condition
    #: Case (ii): where this holds, the c-factor is 0.
    zero: Condition
    #: Where either case holds. There the formula is defined, and equals the c-factor.
    condition: Condition

    def to_dict(self) -> dict[str, Any]:
        shape = {"district": list(self.district), "anchors": list(map(list, self.anchors))}
        parts = ("formula", "computable", "zero", "condition")
        return shape | {part: str(getattr(self, part)) for part in parts}


@dataclass(frozen=True)
class Decomposition(Result):
    view = "decompose"

    order: tuple[str, ...]
    factors: tuple[CFactor, ...]

    def factor(self, node: str) -> CFactor:
        """The c-factor of the district that holds this node."""
        for factor in self.factors:
            if node in factor.district:
                return factor
        raise InputError(f"{node} is not in the order {listing(self.order)}")

    @property
    def status(self) -> Status:
        return Status.HOLDS

    def to_dict(self) -> dict[str, Any]:
        return {"order": list(self.order), "factors": [f.to_dict() for f in self.factors]}


def decompose(graph: object, order: Sequence[str] | None = None) -> Decomposition:
    """Write the c-factor of each district (c-component) in terms of P(V), zeros allowed.

    Under strict positivity Q[C] is a product of ratios of marginals (Tian's lemma). Theorem 5.1
    keeps that formula in two cases: where its last denominator is positive, and where one ratio is
    defined and zero.

    Args:
        graph: A `Graph`, its text, a built-in name or the `Path` of a file.
        order: A topological order of the graph, or of a set of nodes that holds its own ancestors.
            The conditions depend on it (Example 5.2).

    Returns:
        `factors`, each with its `district`, `anchors`, `formula` and `condition`.

    >>> factor = decompose("frontdoor").factor("Y")
    >>> factor.district, factor.anchors
    (('X', 'Y'), ((1, 1), (3, 3)))
    >>> print(factor.formula, "if", factor.condition)
    P(Y | X, Z) * P(X) if P(X) = 0 or P(X, Z) > 0
    """
    diagram = as_graph(graph)
    nodes = diagram.order if order is None else checked_order(diagram, order)
    decomposer = Decomposer(Plan(diagram, (), nodes, {node: i for i, node in enumerate(nodes)}))
    if decomposer.abridged:
        raise InputError(
            f"the c-factors of these {len(nodes):,} nodes are too long to write out; "
            "give an order that holds only the nodes of interest and their ancestors"
        )
    cases, factors = Cases(), []
    for factor in decomposer.factors.values():
        signs = cases.of(factor)
        conditions = map(simplify, (cases.computable(factor), signs["="], signs[">="]))
        factors.append(CFactor(factor.nodes, factor.anchors, factor.formula, *conditions))
    return Decomposition(nodes, tuple(factors))
