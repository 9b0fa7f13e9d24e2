"""From a model of a projection to a model of the whole graph.

Each input that the projection draws as one edge travels along a path of hidden variables. Those
variables carry its value, and all the others are constant.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from math import prod

from posverify.models.mechanism import Mechanism, Row, Setting, certain
from posverify.models.model import Model
from posverify.smt.problem import Problem

#: A hidden variable that would need more values than this is encoded with the others instead.
_MOST_CARRIED = 256
Load = Mapping[str, str | int]


class TooFewValues(Exception):
    """These hidden variables have too few values for what they would have to carry."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)


def extended(small: Model, problem: Problem) -> Model:
    routes = _routes(small, problem)
    graph = problem.graph
    assert graph is not None
    options: dict[str, Sequence[str | int]] = {n: range(len(r)) for n, r in small.latents.items()}
    for name, domain in small.domains.items():
        options[name] = domain
    carriers = [name for name in routes if name not in small.domains]
    for source in sorted({source for name in carriers for source in routes[name]}):
        if source in small.domains:
            options[source] = [
                v for v in small.domains[source] if (v,) in small.marginal((source,))
            ]
    needs = {name: prod(len(options[source]) for source in routes[name]) for name in carriers}
    room = {name: len(values) for name, values in problem.stated.items()}
    if short := [n for n in carriers if needs[n] > min(room.get(n, needs[n]), _MOST_CARRIED)]:
        raise TooFewValues(short)

    domains, mechanisms = {}, {}
    # What each value of a variable says about the projection's variables and latents.
    loads: dict[str, dict[str | int, Load]] = {
        name: {value: {name: value} for value in values} for name, values in options.items()
    }
    for name in graph.order:
        route = routes.get(name, {})
        if name in small.domains:
            domains[name], own = small.domains[name], small.mechanisms[name]
            direct = all(source == via for source, via in route.items())
            mechanisms[name] = own if direct else _reading(route, loads, own.row)
            continue
        size = max(2, needs.get(name, 1))
        domains[name] = domain = problem.stated.get(name) or problem.domain(name, size)
        carried = list(product(*[options[source] for source in route]))
        rows = {setting: certain(place, len(domain)) for place, setting in enumerate(carried)}
        mechanisms[name] = _reading(route, loads, rows.__getitem__)
        loads[name] = {
            value: dict(zip(route, setting, strict=True))
            for value, setting in zip(domain, carried, strict=False)
        }
    return Model(domains, small.latents, mechanisms)


def _routes(small: Model, problem: Problem) -> dict[str, dict[str, str]]:
    """For each variable, the sources that it must learn, and the input that brings each."""
    projection = problem.projection
    assert projection
    graph = projection.graph
    origins = {cause.name: cause.origin for cause in projection.causes}
    routes: dict[str, dict[str, str]] = {}
    trees: dict[str, dict[str, str]] = {}
    for name, mechanism in small.mechanisms.items():
        for source in mechanism.inputs:
            if source not in trees:
                queue = list(origins.get(source) or graph.children[source])
                trees[source] = before = dict.fromkeys(queue, source)
                for node in queue:
                    for child in graph.children[node] if node in projection.hidden else ():
                        if child not in before:
                            before[child] = node
                            queue.append(child)
            node = name
            while node != source:
                routes.setdefault(node, {})[source] = trees[source][node]
                node = trees[source][node]
    return routes


def _reading(
    route: Mapping[str, str],
    loads: Mapping[str, Mapping[str | int, Load]],
    row_of: Callable[[Setting], Row],
) -> Mechanism:
    """A mechanism that unpacks its sources' values from its inputs."""
    inputs = tuple(dict.fromkeys(route.values()))
    rows = {}
    for setting in product(*[loads[name] for name in inputs]):
        at = dict(zip(inputs, setting, strict=True))
        rows[setting] = row_of(
            tuple([loads[via][at[via]][source] for source, via in route.items()])
        )
    return Mechanism(inputs, rows).abridged()
