"""A latent behind some first variables can give way to edges from them.

In `Z <-> X; X <-> Y`, whatever X learns from Z's latent it could draw afresh, given Z. So the graph
`Z -> X; X <-> Y` has the same distributions, and the same effects as long as nobody sets Z. Its
district has one latent, so its programs are exact.
"""

from collections.abc import Collection, Mapping

from posverify.bounds.realize import Parts, fraction
from posverify.bounds.responses import District, Known
from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.models.mechanism import latent_names, picked_by
from posverify.models.model import Model

#: Variables with one hidden cause and no parent but each other, and the others that it feeds.
Absorbed = Mapping[District, District]


def absorbed(graph: Graph, treatments: Collection[str]) -> tuple[Graph, Absorbed]:
    """The graph with such edges in place of latents, in its districts that have several."""
    several = {name for own in graph.districts() if not graph.may_confound(own) for name in own}
    if not several:
        return graph, {}
    found, causes = dict[District, District](), list[District]()
    for cause in graph.confounders:
        barred = set(treatments).union(*(other for other in graph.confounders if other != cause))
        first: list[str] = []
        for name in graph.sort(several.intersection(cause) - barred):
            first += [name] * set(graph.parents[name]).issubset(first)
        causes += [tuple(first), rest := tuple(name for name in cause if name not in first)]
        found |= {tuple(first): rest} if first else {}
    if not found:
        return graph, {}
    latents = dict(zip(latent_names(graph.position), filter(None, causes), strict=False))
    edges = [(parent, name) for first, rest in found.items() for parent in first for name in rest]
    edges += [(latent, name) for latent, fed in latents.items() for name in fed]
    return Graph([*graph.directed, *edges], (), graph.nodes, latent=latents), found


def restored(parts: Parts, absorbed: Absorbed, known: Known) -> Model:
    """A model of the user's graph: one latent holds each group's values, for all to read."""
    (latents, mechanisms), responses = parts, known.responses
    names = latent_names({*latents, *mechanisms})
    for first, rest in absorbed.items():
        latent, chances = next(names), known.constraints(responses.sort(first))
        cells = [[responses.values(event)[name] for name in first] for event, _ in chances]
        latents[latent] = tuple(map(fraction, chances.values()))
        mechanisms |= picked_by(latent, cells, {n: responses.domains[n] for n in first}, Deadline())
        for name in rest:
            mechanisms[name] = mechanisms[name].through(latent, first, *zip(*cells, strict=True))
    return Model.completed(responses.domains, latents, mechanisms)
