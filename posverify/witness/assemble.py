"""From a search's candidates to a pair that the kernel has accepted."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from posverify.deadline import OutOfTime
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.language.terms import TRUE, Condition
from posverify.models.mechanism import Mechanism, latent_names
from posverify.models.model import Model
from posverify.models.network import Networks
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


def models_of(networks: Networks, domains: Domains, rest: Mapping[str, Mechanism]) -> Models:
    """Both networks as models, less the inputs that neither of them depends on.

    A variable that they lack takes its mechanism from the `rest`, or else is uniform.
    """
    inputs = dict(networks[0].inputs)
    tables = [dict(network.tables) for network in networks]
    for name, axes in networks[0].inputs.items():
        for axis in reversed(range(len(axes))):
            if all((own[name] == own[name].take([0], axis)).all() for own in tables):
                inputs[name] = inputs[name][:axis] + inputs[name][axis + 1 :]
                for own in tables:
                    own[name] = own[name].take(0, axis)
    parts = (replace(networks[0], inputs=inputs, tables=own).parts() for own in tables)
    deadline = networks[0].deadline
    first, second = (Model.completed(domains, u, {**rest, **own}, deadline) for u, own in parts)
    return first, second


def extended(pair: Pair, graph: Graph, domains: Domains) -> Pair:
    """The pair on a larger graph. Variables that it lacks, or holds constant, become noise."""
    held = {name: own[0] for name, own in pair.domains.items() if own != domains[name]}

    def whole(model: Model) -> Model:
        # A latent that was named within the smaller graph may share a name with a node outside.
        new = dict(zip(model.latents, latent_names(domains), strict=False))
        own = {n: m.given(held).renamed(new) for n, m in model.mechanisms.items() if n not in held}
        return Model.completed(domains, {new[u]: row for u, row in model.latents.items()}, own)

    first, second = map(whole, pair.models)
    found = certify(graph, pair.query, (first, second), pair.condition)
    assert found, "noise that nothing reads changes neither the observations nor the effect"
    return found
