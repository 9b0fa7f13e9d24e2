"""What the user gave `check`, in the graph's and the data's own spelling."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from posverify.data.cells import folded, match_value, standard
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.graphs.reading import is_bif, read_graph_text
from posverify.language.query import Domains, Query, as_domains, as_query
from posverify.models.distribution import Distribution
from posverify.models.model import Model

V = TypeVar("V")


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


def as_columns(data: Distribution, domains: object) -> tuple[dict[str, list[Any]], str, Domains]:
    """An exact distribution as columns, the name of their weights, and the domains."""
    weights = "!" + max(data.domains, key=len)
    columns = dict(zip(data.domains, map(list, zip(*data.cells, strict=True)), strict=True))
    return (
        columns | {weights: list(data.cells.values())},
        weights,
        {**data.domains, **as_domains(domains)},
    )
