"""Strictly positive pairs for a hedge, built from parities (Shpitser and Pearl, 2006)."""

from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from itertools import product
from math import prod

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.models.mechanism import Mechanism, Row, Setting, latent_names, uniform
from posverify.models.model import Model
from posverify.witness.assemble import Models
from posverify.witness.paths import along, shortest_paths

_NOISE = Fraction(1, 4)


def parity_models(
    graph: Graph,
    inner: Collection[str],
    outer: Collection[str],
    cell: Query,
    domains: Domains,
    deadline: Deadline,
) -> Models | None:
    """Candidates for the hedge whose forests have these nodes. The kernel has the last word.

    Each node of the outer forest adds up bits: those of its parents in the forest, and one for
    each edge of a spanning tree. In the second model the inner nodes read only their own edges.
    The inner nodes' sum is even in both, until a treatment is set. Paths carry it to the outcomes.
    """
    inner, outer = set(inner), set(outer)
    clear = set(graph.nodes).difference(outer - inner, cell.treatments)
    onward = shortest_paths(cell.outcomes, graph.parents, clear)
    if not inner <= onward.keys():
        return None
    routes = along(onward, inner)
    if any(len(domains[name]) < 2 for name in outer | routes):
        return None
    forest = shortest_paths(graph.sort(inner), graph.parents, outer)
    inputs: dict[str, list[str]] = {name: [] for name in graph.sort(outer | routes)}
    for name in inputs:
        child = onward[name] if name in routes else forest[name]
        if child != name:
            inputs[child].append(name)
    root = graph.sort(inner)[-1]
    near = shortest_paths([root], graph.siblings, inner)
    spanning = shortest_paths(near, graph.siblings, outer) | near
    latents, foreign = {}, outer - inner
    edges = (edge for edge in spanning.items() if edge[0] != root)
    for (name, other), u in zip(edges, latent_names(domains), strict=False):
        latents[u] = uniform(2)
        inputs[name].append(u)
        inputs[other].append(u)
        if name not in inner:
            foreign.add(u)
    ones = {name: cell.values.get(name, domains[name][-1]) for name in inputs}

    def mechanism(name: str, read: Iterable[str]) -> Mechanism:
        noisy = name == root or name not in outer
        return _parity(name, tuple(read), _NOISE if noisy else Fraction(0), ones, domains)

    first = {name: mechanism(name, read) for name, read in inputs.items()}
    second = {
        name: mechanism(name, (i for i in inputs[name] if i not in foreign)) for name in inner
    }
    return (
        Model.completed(domains, latents, first, deadline),
        Model.completed(domains, latents, first | second, deadline),
    )


def _parity(
    name: str, inputs: tuple[str, ...], noise: Fraction, ones: Mapping[str, str], domains: Domains
) -> Mechanism:
    """One value of each variable stands for the bit 1, and the others share the bit 0."""
    values: list[Setting] = [domains.get(other) or (0, 1) for other in inputs]
    if prod(map(len, values)) > limits.NETWORK_ENTRIES // 20:
        raise TooLarge(f"the mechanism of {name} would have too many rows")

    def row(one: Fraction) -> Row:
        share = (1 - one) / (len(domains[name]) - 1)
        return tuple(one if value == ones[name] else share for value in domains[name])

    odd = row(1 - noise)
    rows: dict[Setting, Row] = {
        setting: odd
        for setting in product(*values)
        if sum(v == ones.get(other, 1) for other, v in zip(inputs, setting, strict=True)) % 2
    }
    return Mechanism(inputs, rows, row(noise))
