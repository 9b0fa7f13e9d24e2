"""Adjustment sets: the Z for which P(y | do(x), w) is `Sum[Z](P(y | x, Z, w) * P(Z | w))`.

With no W the criterion is the complete one of Shpitser, VanderWeele and Robins (2010), in the
separation form of van der Zander, Liśkiewicz and Textor (2014). With W it is sufficient. Wherever
the formula of a valid set is defined, it is the effect. Sets are tuples sorted by name.
"""

from collections.abc import Collection, Iterable, Iterator

from posverify.errors import listing
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut, connected, open_path
from posverify.language import terms as t
from posverify.language.query import Query


class _Criterion:
    """A valid set avoids `forbidden`, and with W separates X from Y once `cut` is applied."""

    def __init__(self, graph: Graph, query: Query) -> None:
        self.graph, self.treatments = graph, set(query.treatments)
        self.outcomes, self.given = set(query.outcomes), set(query.covariates)
        untreated = set(graph.nodes) - self.treatments
        affected = graph.descendants(self.treatments)
        self.causal = (graph.ancestors(self.outcomes, untreated) & affected) - self.treatments
        self.affects_given = not affected.isdisjoint(self.given)
        if self.affects_given:
            # Rule 2 must give P(y | x, z, w), and rule 3 must give P(z | w).
            self.cut = Cut(out_of=self.treatments)
            idle = self.treatments - graph.ancestors(self.given)
            self.forbidden = connected(graph, self.treatments, self.given, Cut(into=idle))
        else:
            first = {(x, c) for x in self.treatments for c in graph.children[x] if c in self.causal}
            self.cut = Cut(edges=first)
            self.forbidden = graph.descendants(self.causal, untreated)
        self.forbidden |= self.treatments | self.outcomes | self.given

    def role(self, node: str) -> str:
        if node in self.treatments:
            return "is a treatment"
        if node in self.outcomes:
            return "is an outcome"
        if node in self.given:
            return "is already a condition of the query"
        if node in self.causal:
            return "is a mediator: it lies on a causal path from the treatment to the outcome"
        if self.affects_given:
            return f"is tied to the treatment once {listing(sorted(self.given))} is given"
        source = self.graph.sort(self.graph.ancestors([node]) & self.causal)[-1]
        kind = "outcome" if source in self.outcomes else "mediator"
        return f"is a descendant of the {kind} {source}"


class _MoralGraph:
    """The undirected graph in which a set is valid exactly when it parts the outcomes from X.

    A district and its parents form a clique. It is kept as a list, so that the size stays linear.
    """

    def __init__(self, criterion: _Criterion) -> None:
        graph, cut, given = criterion.graph, criterion.cut, criterion.given
        self.treatments = criterion.treatments
        # The cut edges leave treatments, whose ancestors are kept anyway.
        kept = graph.ancestors(criterion.treatments | criterion.outcomes | given)
        self.usable = kept - criterion.forbidden
        self.cliques: list[set[str]] = []
        self.holding: dict[str, list[int]] = {node: [] for node in kept}
        # Only an arrow out of a treatment is ever cut.
        trimmed = {child for node in self.treatments for child in graph.children[node]}
        left = set(kept)
        while left:
            start = left.pop()
            clique = graph.district([start], left) if graph.siblings[start] else {start}
            left -= clique
            for node in tuple(clique):
                clique.update(cut.parents(graph, node) if node in trimmed else graph.parents[node])
            clique -= given
            for node in clique:
                self.holding[node].append(len(self.cliques))
            self.cliques.append(clique)

    def spread(self, start: Iterable[str], walls: set[str]) -> tuple[set[str], set[str]]:
        """All that can be reached without crossing a wall, and the walls that were met."""
        entered: set[int] = set()
        inside, met = set(start), set[str]()
        stack = list(inside)
        while stack:
            for number in self.holding[stack.pop()]:
                if number not in entered:
                    entered.add(number)
                    new = self.cliques[number] - inside
                    met |= new & walls
                    new -= walls
                    inside |= new
                    stack += new
        return inside, met

    def nearest(self, side: Iterable[str]) -> set[str] | None:
        """The minimal separator closest to `side`, which holds the outcomes."""
        inside, border = self.spread(side, self.usable)
        return self.spread(self.treatments, border)[1] if not inside & self.treatments else None


def why_not_adjustment(graph: Graph, query: Query, adjust: Collection[str]) -> str | None:
    """Why this set is invalid, as a clause such as "M is a mediator: ...", or `None` if valid."""
    criterion = _Criterion(graph, query)
    if barred := sorted(criterion.forbidden.intersection(adjust)):
        return f"{barred[0]} {criterion.role(barred[0])}"
    known = criterion.given.union(adjust)
    path = open_path(graph, query.treatments, query.outcomes, known, criterion.cut)
    return path and f"the non-causal path {path} is open"


def nearest_adjustment_set(graph: Graph, query: Query) -> tuple[str, ...] | None:
    """In linear time, the minimal set nearest the outcomes, where overlap is likeliest (D.1)."""
    criterion = _Criterion(graph, query)
    for treatment in () if query.given else criterion.treatments:
        # Nothing blocks `X <-> M -> ... -> Y`, which is the usual reason for having no set.
        if not criterion.causal.isdisjoint(graph.siblings[treatment]):
            return None
    found = _MoralGraph(criterion).nearest(criterion.outcomes)
    return None if found is None else tuple(sorted(found))


def minimal_adjustment_sets(graph: Graph, query: Query) -> Iterator[tuple[str, ...]]:
    """Every minimal valid set, once each, with polynomial delay (Takata, 2010)."""
    criterion = _Criterion(graph, query)
    moral = _MoralGraph(criterion)

    def branches(found: set[str], pinned: set[str]) -> Iterator[tuple[set[str], set[str]]]:
        """Push the separator past each of its nodes in turn, keeping the earlier ones in it."""
        side = moral.spread(criterion.outcomes, found)[0]
        loose = sorted(found - pinned)
        for index, node in enumerate(loose):
            yield side | {node}, pinned.union(loose[:index])

    stack: list[Iterator[tuple[set[str], set[str]]]] = [iter([(criterion.outcomes, set())])]
    while stack:
        if (branch := next(stack[-1], None)) is None:
            stack.pop()
        elif (found := moral.nearest(branch[0])) is not None and branch[1] <= found:
            yield tuple(sorted(found))
            stack.append(branches(found, branch[1]))


def adjustment_formula(query: Query, adjust: Iterable[str]) -> t.Formula:
    strata = tuple(map(t.Symbol, adjust))
    outcome = t.Prob(query.outcome, query.do + query.given + strata)
    return t.Sum(strata, t.Product((outcome, t.Prob(strata, query.given)))) if strata else outcome
