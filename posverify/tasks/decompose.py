"""`decompose`: the c-factors of a distribution, by Theorem 5.1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from posverify.derive.q_decomposition import CFactor, c_factors, checked_order
from posverify.errors import InputError, listing
from posverify.graphs.convert import as_graph
from posverify.tasks.result import Result, Status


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
        parts = ("formula", "computable", "zero", "condition")
        return {"order": list(self.order), "factors": [f.to_dict(parts) for f in self.factors]}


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
    return Decomposition(nodes, c_factors(diagram, nodes))
