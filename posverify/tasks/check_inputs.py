"""From what the user gave `check` to a decider: a network, a table, or a declared support."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from posverify.data.cells import folded, match_value, standard
from posverify.data.source import Source
from posverify.deadline import Deadline
from posverify.decide.adjusting import Adjustment
from posverify.decide.choice import adjustment_sets
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm, Route, with_extras_set
from posverify.derive.adjustment import why_not_adjustment
from posverify.derive.reduce import acting_nodes, without_values
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.graphs.reading import is_bif, read_graph_text
from posverify.language import terms as t
from posverify.language.parser import parse_formula
from posverify.language.query import Domains, Query, as_domains, as_query
from posverify.language.walk import variables_of
from posverify.models.distribution import Distribution
from posverify.models.model import Model
from posverify.models.table import Table

V = TypeVar("V")
#: The value that is allowed beside the only one seen.
OTHER = "(other)"


def as_network(source: object) -> Model | None:
    """The Bayesian network that stands in place of a graph, if one does."""
    if isinstance(source, Model):
        if source.latents:
            raise InputError(
                "a network has no latents; pass this model's graph and its distribution"
            )
        return source
    from posverify.data.bif import parse_bif, read_bif

    if isinstance(source, os.PathLike):
        return read_bif(Path(source)) if is_bif(read_graph_text(Path(source))) else None
    return parse_bif(source) if isinstance(source, str) and is_bif(source) else None


def node_named(name: str, graph: Graph) -> str:
    """The one node that differs from the name at most in letter case, as a column may."""
    if name in graph.position:
        return name
    alike = [node for node in graph.nodes + graph.latent if node.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def by_node(entries: Mapping[str, V], graph: Graph) -> dict[str, V]:
    """The entries, keyed as the graph spells the names, unless that would merge two."""
    renamed = {node_named(name, graph): value for name, value in entries.items()}
    return renamed if len(renamed) == len(entries) else dict(entries)


def query_on(source: object, graph: Graph) -> Query:
    if isinstance(source, str):
        source = Query.parse(source).renamed(lambda name: node_named(name, graph))
    return as_query(source, graph, counterfactual=True)


def in_spelling_of(query: Query, domains: Domains) -> Query:
    return query.respelled(lambda name, value: match_value(name, value, domains[name]))


def among_seen(query: Query, table: Table) -> Query:
    for name, value in query.values.items():
        try:
            match_value(name, value, table.domains[name])
        except InputError as error:
            hint = " To ask about a value that was never seen, declare them all with --domain."
            raise InputError(f"{error}{'' if name in table.declared else hint}") from None
    return in_spelling_of(query, table.domains)


def require_one_spelling(assumed: Domains) -> None:
    """`Crew` in the query and `crew` in an impossible cell must not pass for two levels."""
    for name, values in assumed.items():
        seen: dict[str, str] = {}
        for value in values:
            if (other := seen.setdefault(folded(standard(value)), value)) != value:
                raise InputError(
                    f"{name} is given both {other} and {value}. Use one spelling, or if they "
                    "differ, declare its values with --domain."
                )


def why_needed(columns: Set[str]) -> str:
    """What to add to the error about flawed columns, if the effect was first tried without them."""
    if not columns:
        return ""
    names = listing(sorted(columns))
    return (
        f"\nNo formula that leaves out {names} identifies the whole effect on these data. To see "
        f"the verdicts and bounds without {names}, write [latent] after the name in the graph."
    )


def column_choices(
    graph: Graph, query: Query, source: Source, needed: set[str]
) -> Iterator[set[str]]:
    """The columns to leave out, for each try. A flawed one is used only if the answer needs it."""
    spare = set(source.flawed) - needed
    if not spare:
        yield spare
        return
    sets = [adjust for _, adjust in adjustment_sets(graph, query)]
    if sets and set(sets[0]) == set(graph.adjusted):
        spare -= set(sets[0])
    yield spare
    if sets:
        yield spare.difference(min(sets, key=lambda adjust: len(spare.intersection(adjust))))
    acting = acting_nodes(graph, query)
    yield spare.difference(acting, *sets)
    # An instrument, or any column that shares a latent with these, can pin that latent down.
    yield spare.difference(graph.with_parents(graph.district(acting)), *sets)


def more_columns_might_help(graph: Graph, effect: Effect) -> bool:
    """No column helps if an empty stratum is a setting of the outcome's own parents."""
    if effect.verdict != "unknown":
        return False
    outcome, *others = effect.cell.outcomes
    if others or not isinstance(effect.source, Adjustment) or effect.source.adjusts_for_descendants:
        return True
    return not any(set(gap.scope) <= set(graph.parents[outcome]) for gap in effect.violations.gaps)


def has_continuous_outcome(query: Query, source: Source) -> bool:
    """Whether only the mean can be meant: each single value of the outcome is one person's."""
    name, *others = query.outcomes
    return name in source.continuous and not others and name not in query.values


def two_point_notes(graph: Graph, query: Query, source: Source, table: Table) -> list[str]:
    """What it means for the verdicts that the outcome was split between its two ends, if it was."""
    name = query.outcomes[0]
    if name not in source.continuous or len(table.domains[name]) != 2:
        return []
    if later := graph.children[name]:
        raise InputError(
            f"{name} is continuous and causes {later[0]}, which the question needs. "
            f"Cut it into bins with --bin {name}=CUTS."
        )
    low, high = table.domains[name]
    return [
        f"{name} is continuous, so its mean is given. Bounds assume that it stays within the range "
        f"seen, {low} to {high}, and in a pair of models it takes only those two values."
    ]


def with_room_to_vary(table: Table, graph: Graph, query: Query) -> tuple[Table, list[str]]:
    """Allow a second value to each outcome or mediator that was seen with only one."""
    acting = graph.ancestors(query.outcomes + query.covariates)
    affected = graph.descendants(query.treatments, acting).difference(query.treatments)
    lone = sorted(n for n in affected - table.declared if len(table.domains.get(n, ())) == 1)
    widened = {name: (*table.domains[name], OTHER) for name in lone}
    notes = [
        f"{name} was seen with only one value, so another is allowed, called {OTHER}. "
        "Declare its domain to say otherwise."
        for name in lone
    ]
    return replace(table, domains={**table.domains, **widened}) if lone else table, notes


@dataclass(frozen=True)
class Named:
    """The adjustment set or the formula that the user named, shown to be right for the graph."""

    adjust: tuple[str, ...] | None = None
    formula: t.Formula | None = None
    condition: t.Condition = t.TRUE

    @classmethod
    def of(
        cls, graph: Graph, query: Query, adjust: object, formula: object, timeout: float | None
    ) -> Named:
        if adjust is not None and formula is not None:
            raise InputError("name an adjustment set or a formula, not both")
        if adjust is not None:
            return cls(adjust=_valid_set(graph, query, adjust))
        if formula is None:
            return cls()
        from posverify.tasks.audit import audit

        parsed = parse_formula(formula)
        found = audit(graph, query, parsed, timeout=timeout)
        if found.condition is None and found.verdict == "unsound":
            raise InputError(f"the formula was not proved but refuted. {found.evidence}")
        if found.condition is None or found.condition_scope != "all domains":
            raise InputError(
                f"the formula was not proved to be {query} in this graph, for all domains; "
                "`posverify audit` says more"
            )
        return cls(formula=parsed, condition=found.condition)

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.formula, self.condition) if self.formula else self.adjust or ()

    def routes(
        self, graph: Graph, query: Query, table: Table, deadline: Deadline
    ) -> Sequence[Route]:
        if self.adjust is not None:
            return [Adjustment(table, deadline, graph, without_values(query), self.adjust)]
        formulas = with_extras_set(self.formula, query, table) if self.formula else []
        return [
            ClosedForm(table, deadline, formula, "named", self.condition) for formula in formulas
        ]


def _valid_set(graph: Graph, query: Query, adjust: object) -> tuple[str, ...]:
    if isinstance(adjust, str):
        adjust = (
            [adjust]
            if adjust in graph.position
            else filter(None, map(str.strip, adjust.split(",")))
        )
    if not isinstance(adjust, Iterable):
        raise InputError(f"adjust must be a list of variables, not {type(adjust).__name__}")
    names = tuple(sorted({node_named(str(name), graph) for name in adjust}))
    graph.require(names, "the adjustment set")
    if fault := why_not_adjustment(
        graph, query.treatments, query.outcomes, names, query.covariates
    ):
        raise InputError(f"{{{listing(names)}}} is not a valid adjustment set, since {fault}")
    return names


def as_columns(data: Distribution, domains: object) -> tuple[dict[str, list[Any]], str, Domains]:
    """An exact distribution as columns, the name of their weights, and the domains."""
    weights = "!" + max(data.domains, key=len)
    columns = dict(zip(data.domains, map(list, zip(*data.cells, strict=True)), strict=True))
    return (
        columns | {weights: list(data.cells.values())},
        weights,
        {**data.domains, **as_domains(domains)},
    )
