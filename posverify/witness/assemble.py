"""From a search's candidates to a pair that the kernel has accepted."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from posverify.deadline import Deadline, OutOfTime
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.language.terms import TRUE, Condition
from posverify.models.mechanism import Mechanism, Row, latent_names, uniform
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.pair import Pair
from posverify.models.positivity import meets
from posverify.models.shrink import shrink

Models = tuple[Model, Model]
#: Simpler pairs to try, times the graph's nodes.
_SHRINKING_EFFORT = 400
#: A larger domain makes each try dearer.
_SMALL_DOMAIN = 20


def certify(graph: Graph, cell: Query, models: Models, condition: Condition = TRUE) -> Pair | None:
    """The pair, if the kernel finds no flaw in it."""
    first, second = (model.effect(cell) for model in models)
    pair = Pair(graph, cell, models, (first, second), condition)
    return None if first == second or pair.flaw() else pair


def shrunk(pair: Pair) -> Pair:
    """A pair for the same claim that is easier to check by hand."""
    cell, names = pair.query, tuple(pair.domains)

    def is_pair(first: Model, second: Model) -> bool:
        return (
            first.effect(cell) != second.effect(cell)
            and first.marginal(names) == second.marginal(names)
            and meets(first, pair.condition, cell.values)
        )

    with suppress(TooLarge, OutOfTime):
        cost = len(names) * max(1, max(map(len, pair.domains.values())) // _SMALL_DOMAIN)
        first, second = shrink(pair.models, is_pair, _SHRINKING_EFFORT // cost)
        return certify(pair.graph, cell, (first, second), pair.condition) or pair
    return pair


def completed(
    domains: Domains,
    latents: Mapping[str, Row],
    mechanisms: Mapping[str, Mechanism],
    deadline: Deadline,
    rest: Mapping[str, Mechanism] | None = None,
) -> Model:
    """A model in which each variable with no mechanism takes one from `rest`, or is uniform."""
    if not latents.keys().isdisjoint(domains):
        # A latent that was named within a part of the graph may share a name with a node outside.
        new = dict(zip(latents, latent_names(domains), strict=False))
        latents = {new[u]: row for u, row in latents.items()}
        mechanisms = {name: mechanism.renamed(new) for name, mechanism in mechanisms.items()}
    known = {**(rest or {}), **mechanisms}
    whole = {n: known.get(n) or Mechanism(otherwise=uniform(len(domains[n]))) for n in domains}
    read = {other for mechanism in whole.values() for other in mechanism.inputs}
    model = Model(domains, {u: row for u, row in latents.items() if u in read}, whole)
    model.deadline = deadline
    return model


def models_of(
    networks: tuple[Network, Network], domains: Domains, rest: Mapping[str, Mechanism] | None = None
) -> Models:
    """Both networks as models, less the inputs that neither of them depends on."""
    inputs = dict(networks[0].inputs)
    tables = [dict(network.tables) for network in networks]
    for name, axes in networks[0].inputs.items():
        for axis in reversed(range(len(axes))):
            if all((own[name] == own[name].take([0], axis)).all() for own in tables):
                inputs[name] = inputs[name][:axis] + inputs[name][axis + 1 :]
                for own in tables:
                    own[name] = own[name].take(0, axis)
    first, second = (
        completed(domains, *replace(n, inputs=inputs, tables=own).parts(), n.deadline, rest)
        for n, own in zip(networks, tables, strict=True)
    )
    return first, second


def extended(pair: Pair, graph: Graph, domains: Domains) -> Pair:
    """The pair on a larger graph. Variables that it lacks, or holds constant, become noise."""
    constant = {name for name, values in pair.domains.items() if values != domains[name]}

    def whole(model: Model) -> Model:
        held = {name: model.domains[name][0] for name in constant}
        mechanisms = {n: m.given(held) for n, m in model.mechanisms.items() if n not in constant}
        return completed(domains, model.latents, mechanisms, Deadline())

    found = certify(
        graph, pair.query, (whole(pair.models[0]), whole(pair.models[1])), pair.condition
    )
    assert found, "noise that nothing reads changes neither the observations nor the effect"
    return found
