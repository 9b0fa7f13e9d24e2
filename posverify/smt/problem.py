"""The question put to the encodings: can a distribution meet this condition?"""

import copy
from collections.abc import Collection, Mapping
from typing import Self

from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import telling_values, tested_in, widened_values
from posverify.language.query import Domains, padded, require_value
from posverify.language.walk import named_values, variables_of
from posverify.smt.normal import marginal_of, normal_form, test_of
from posverify.smt.projection import Projection

Sizes = Mapping[str, int]


def without(premise: t.Condition, conclusion: t.Condition) -> t.Condition:
    """What is impossible exactly when the premise implies the conclusion."""
    return t.And((premise, t.Not(conclusion)))


class Problem:
    """The condition's free symbols may take any values. `stated` may cover only some variables.

    `also` names variables of the graph to encode although the condition does not need them.
    Without `by_table`, comparisons with 0 are left to arithmetic, like thresholds.
    """

    def __init__(
        self,
        condition: t.Condition,
        graph: Graph | None = None,
        stated: Domains | None = None,
        also: Collection[str] = (),
        by_table: bool = True,
    ) -> None:
        self.condition, self.graph, self.stated = condition, graph, dict(stated or {})
        self.also = tuple(also)
        mentioned = variables_of(condition)
        if graph is not None:
            graph.require(mentioned, "the condition")
            graph.require(also, "the proof")
            graph.require(self.stated, "a domain")
        #: The values that every domain holds, since the condition's events name them.
        self.constants = named_values(condition)
        for name in sorted(self.constants.keys() & self.stated.keys()):
            for value in self.constants[name]:
                require_value(name, value, self.stated)
        #: The variables in brackets. Their values are not alike, so their sizes say little.
        self.tested = tested_in(condition)
        #: The values that a search always keeps.
        self.named = telling_values([condition], self.stated) if self.tested else self.constants
        self.goal = normal_form(condition, by_table)
        needed = {*variables_of(self.goal), *also}
        self.projection = None if graph is None else Projection(graph, needed)
        #: The variables that are encoded.
        self.variables = tuple(sorted(needed)) if graph is None else graph.sort(needed)
        #: The variables of a witness.
        self.shown = tuple(sorted({*mentioned, *self.stated})) if graph is None else graph.order
        self.thresholds = [
            node
            for node in t.postorder(self.goal)
            if isinstance(node, t.Comparison) and not (marginal_of(node) or test_of(node))
        ]

    def unstated(self) -> Self:
        """The same question with every domain left open."""
        problem = copy.copy(self)
        problem.stated = {}
        return problem

    def sizes(self, size: int) -> dict[str, int]:
        """The stated sizes, and for the other variables `size`, or more to hold named values."""
        return {
            name: len(self.stated.get(name, ()))
            or max(size, len(self.named.get(name, ())) + max(0, size - 2))
            for name in self.variables
        }

    def domain(self, name: str, size: int) -> tuple[str, ...]:
        """At least the named values. Of a stated domain, a part, unless `size` covers it."""
        named = self.named.get(name, ())
        if name not in self.stated:
            tested = name in self.tested
            return widened_values(named, size - len(named)) if tested else padded(named, size)
        spare = [value for value in self.stated[name] if value not in named]
        chosen = {*named, *spare[: max(0, size - len(named))]}
        return tuple(value for value in self.stated[name] if value in chosen)

    def domains(self, sizes: Sizes) -> dict[str, tuple[str, ...]]:
        return {name: self.domain(name, sizes[name]) for name in self.variables}
