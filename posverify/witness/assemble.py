"""From a search's candidates to a pair that the checker has accepted."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.language.terms import TRUE, Condition
from posverify.models.inference import picker
from posverify.models.mechanism import Mechanism, Row, uniform
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.pair import Pair

Models = tuple[Model, Model]


def certify(graph: Graph, cell: Query, models: Models, condition: Condition = TRUE) -> Pair | None:
    """The pair, if the checker finds no flaw in it."""
    first, second = (model.effect(cell) for model in models)
    pair = Pair(graph, cell, models, (first, second), condition)
    return None if pair.flaw() else pair


def completed(
    domains: Domains,
    latents: Mapping[str, Row],
    mechanisms: Mapping[str, Mechanism],
    deadline: Deadline,
    rest: Mapping[str, Mechanism] | None = None,
) -> Model:
    """A model in which each variable with no mechanism takes one from `rest`, or is uniform."""
    if not latents.keys().isdisjoint(domains):
        latents, mechanisms = _renamed_apart(latents, mechanisms, domains)
    known = {**(rest or {}), **mechanisms}
    whole = {n: known.get(n) or Mechanism(otherwise=uniform(len(domains[n]))) for n in domains}
    read = {other for mechanism in whole.values() for other in mechanism.inputs}
    model = Model(domains, {u: row for u, row in latents.items() if u in read}, whole)
    model.deadline = deadline
    return model


def _renamed_apart(
    latents: Mapping[str, Row], mechanisms: Mapping[str, Mechanism], domains: Domains
) -> tuple[dict[str, Row], dict[str, Mechanism]]:
    """A latent that was named within a part of the graph may share its name with a node outside."""
    spare = (u for number in count(2) if (u := f"U{number}") not in domains and u not in latents)
    new = {u: next(spare) for u in sorted(latents) if u in domains}
    return {new.get(u, u): row for u, row in latents.items()}, {
        name: replace(mechanism, inputs=tuple(new.get(i, i) for i in mechanism.inputs))
        for name, mechanism in mechanisms.items()
    }


def models_of(
    networks: tuple[Network, Network], domains: Domains, rest: Mapping[str, Mechanism] | None = None
) -> Models:
    """Both networks as models, less the inputs that neither of them heeds."""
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
        mechanisms = {}
        for name, old in model.mechanisms.items():
            if name not in constant:
                inputs = tuple(other for other in old.inputs if other not in constant)
                rows = dict(
                    zip(map(picker(old.inputs, inputs), old.rows), old.rows.values(), strict=True)
                )
                mechanisms[name] = Mechanism(inputs, rows, old.otherwise)
        return completed(domains, model.latents, mechanisms, Deadline())

    found = certify(
        graph, pair.query, (whole(pair.models[0]), whole(pair.models[1])), pair.condition
    )
    assert found, "noise that nothing reads changes neither the observations nor the effect"
    return found
