"""The tightest bounds: a dual solution shows that no model passes an end, and a model reaches it.

A response is a variable with a setting of its parents, and a model is a distribution of values for
all responses. An event is a set of (response, value). Its literals multiply in a polynomial.
"""

import json
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import accumulate, combinations, pairwise, product
from math import inf, lcm, prod

from . import METER, Json, Value, collected, paired, reachable, require
from .language import Graph, Question, World, Worlds, number
from .models import Model
from .trees import Polynomial, polynomial, terms_of

Event = frozenset[Value]
ALWAYS = Event()


class Responses:
    """The events whose chances the data fix, and those that nobody has."""

    def __init__(self, data: Value, proof: Json) -> None:
        self.data, self.domains, self.graph = data, data.domains, (graph := Graph(proof["graph"]))
        # Roots that share just one latent can stand in for their part of it, if nobody sets them.
        self.absorbed = [*map(frozenset, proof["programs"].get("absorbed", ()))]
        for roots in self.absorbed:
            [fed], ties = [x for x in graph.hidden_causes(graph.rank) if x & roots], graph.siblings
            require(graph.ancestors(roots) == roots and not proof["monotone"], "those are no roots")
            graph.parents = graph.parents | {n: graph.parents[n] | roots for n in fed - roots}
            graph.siblings = {n: {*roots} if n in roots else x - roots for n, x in ties.items()}
        self.listed = [(n, *sorted(at.items())) for n, at in proof["programs"]["responses"]]
        self.rank = {name: place for place, name in enumerate(proof["programs"]["order"])}
        self.district = {name: group for group in graph.districts(self.rank) for name in group}
        self.known, self.chance = dict[Event, Value]({ALWAYS: Fraction(1)}), cache(self._chance)
        moved = {self.read(event): number(chance) for chance, event in proof["programs"]["fit"]}
        # The chance that a district's first variables respond so is a product of conditionals.
        for name, place in self.rank.items():
            require(all(self.rank[p] < place for p in graph.parents[name]), "a parent comes late")
            before = [other for other in self.district[name] if self.rank[other] < place]
            given = sorted(graph.with_parents([*before, name]) - {name})
            counts = data.margin([*given, name])
            for setting, total in data.margin(given).items():
                whole = self.known[start := self.seen(before, at := paired(given, setting))]
                own = {start | self.seen([name], at | {name: v}): v for v in self.domains[name]}
                for event, v in own.items():
                    self.known[event] = moved.get(event, whole * counts[*setting, v] / total)
                require(sum(self.known[event] for event in own) == whole, "the fit does not add up")
        self.never = [event for event, chance in self.known.items() if not chance]
        for cause, name in proof.get("monotone", ()):
            steps, falls = pairwise(self.domains[cause]), combinations(self.domains[name], 2)
            others = sorted(graph.parents[name] - {cause})
            for (z, up), (less, x), *rest in product(steps, falls, *map(self.domains.get, others)):
                first = self.seen([name], at := paired([*others, cause, name], [*rest, z, x]))
                self.never.append(first | self.seen([name], at | {cause: up, name: less}))
        # A table that no model gives is bounded through a fit, which moves a share of its people.
        rows = Counter[Value]() if isinstance(data, Model) else data.margin(list(self.rank))
        self.groups, total, self.model = {*self.district.values()}, rows.total(), cache(self._model)
        self.telling = {*graph.rank} if rows else reachable(self.rank, graph.siblings.__getitem__)
        cells = [paired(self.rank, row) for row in rows]
        fit = [prod(self.known[self.seen(group, at)] for group in self.groups) for at in cells]
        self.moved = sum(max(0, Fraction(rows[r], total) - p) for r, p in paired(rows, fit).items())
        self.has_support = all(fit) and sum(fit) == int(bool(rows))
        stated = (proof["fit"] or {"distance": 0})["distance"] * (1 + 1e-9)
        require(self.moved <= stated and (rows or not moved), "the fit is not that near")

    def seen(self, own: Value, at: Json) -> Event:
        METER.get()(4 * len(own))
        return Event(((n, *sorted((p, at[p]) for p in self.graph.parents[n])), at[n]) for n in own)

    def read(self, event: Json) -> Event:
        return Event((self.listed[r], self.domains[self.listed[r][0]][v]) for r, v in event)

    def _chance(self, *worlds: World) -> Value:
        needed, (event, do) = Worlds(self.graph, *worlds), worlds[0]
        require(not any(roots & needed.treated for roots in self.absorbed), "a root is set")
        require(all(own[0] in self.rank for own, *_ in needed.mechanisms), "the order lacks a node")
        name, value = max(event, key=lambda term: self.rank[term[0]], default=("", ""))
        one_world = not worlds[1:] and all("world" not in getattr(x, "detail", ()) for _, x in do)
        if one_world and self.domains.get(name, [])[:-1] == [value]:  # One polynomial serves both.
            rest, other = event - {(name, value)}, (name, self.domains[name][1])
            return self.chance((rest, do)) + -1 * self.chance((rest | {other}, do))
        trees = self.data.expansion(needed, self.groups, self.part)
        return self.data.summed(needed, trees, needed.symbols)

    def part(self, own: list[tuple[str, Json]]) -> Value:
        """A district's part of an event is a number if the data fix it, and else an unknown."""
        steps = [self.seen([name], at) for name, at in sorted(own, key=lambda x: self.rank[x[0]])]
        *_, whole = events = [*accumulate(steps, Event.union, initial=ALWAYS)]
        if len(dict(whole)) < len(whole) or 0 in map(self.known.get, events):
            return 0
        return self.known[whole] if whole in self.known else polynomial([(whole, 1)])

    def limit(self, sign: int, top: Value, bottom: Value, end: Json) -> Value:
        """sign * top <= limit * bottom in every model, if no response type takes the difference
        above 0 once the dual's terms are added. Those have mean 0, as districts are independent.
        """
        if not (end and end["limit"]):
            return sign * inf
        gap = terms_of(sign * top + -(limit := Fraction(end["limit"])) * bottom)
        parts = [(Event(event), weight) for event, weight in gap.items()]
        for text, *events in end["dual"]:
            y, (event, side) = Fraction(text), map(self.read, events)
            own, others = ({self.district[r[0]] for r, _ in part} for part in (event, side))
            require(own.isdisjoint(others), "a dual term is not centred")
            parts += [(side, y * self.known[event]), (event | side, -y)]
        scale = lcm(*[weight.denominator for _, weight in parts])
        terms = collected((event, int(weight * scale)) for event, weight in parts)
        terms |= dict.fromkeys(self.never, -1 - 2 * sum(map(abs, terms.values())))

        @cache
        def branch(group: frozenset[Value]) -> int:
            METER.get()(8 * len(group))
            [(chosen, _)] = Counter(r for event, _ in group for r, _ in event).most_common(1)
            left = {value: Counter[Value]() for value in self.domains[chosen[0]]}
            for event, weight in group:
                for value in [v for r, v in event if r == chosen] or left:
                    left[value][event - {(chosen, value)}] += weight
            return max(map(greatest, left.values()))

        def greatest(terms: dict[Event, int]) -> int:  # Events with no common response go apart.
            total, at = terms.pop(ALWAYS, 0), defaultdict[Value, Value](list)
            for response, own in [(response, event) for event in terms for response, _ in event]:
                at[response].append(own)
            while first := at and at.popitem()[1]:
                group = reachable(first, lambda event: [e for r, _ in event for e in at.pop(r, ())])
                total += branch(frozenset((event, terms[event]) for event in group))
            return total

        require(greatest(terms) <= 0, "the dual solution does not prove the bound")
        return sign * limit

    def _model(self, text: str) -> Value:
        """A latent weighs some types of its own responses. One left out has the first value."""
        home, having, weights = dict[Value, int](), defaultdict[Value, set[int]](set), []
        for u, latent in enumerate(json.loads(text)):
            kinds, chances = [dict(self.read(k)) for _, k in latent], [number(p) for p, _ in latent]
            own, scale = set().union(*kinds), lcm(*[chance.denominator for chance in chances])
            fed, graph = {response[0] for response in own if latent[1:]}, self.graph
            home |= dict.fromkeys(own, u)
            weights.append([p.numerator * (scale // p.denominator) for p in chances])
            shared = len(fed) < 2 or graph.hidden_causes(fed) == graph.districts(fed) == [fed]
            require(shared and sum(chances) == 1, "a model has a strange latent")
            for (place, kind), response in product(enumerate(kinds), own):
                having[u, response, kind.get(response, self.domains[response[0]][0])].add(place)

        def chance(event: Event) -> Fraction:
            METER.get()(len(event) + 4)
            types: dict[int, set[int]] = {}
            for u, places in [(home[r], having[home[r], r, value]) for r, value in event]:
                types[u] = types.get(u, places) & places
            top = prod([sum(map(weights[u].__getitem__, types[u])) for u in types])
            return Fraction(top, prod([sum(weights[u]) for u in types]))

        fits = self.telling <= {*self.rank} and all(chance(x) == p for x, p in self.known.items())
        require(fits and not any(map(chance, self.never)), "a model does not give the data")
        return chance

    def ends(self, question: Question, item: Json) -> tuple[Value, list[Fraction], bool]:
        """The proved range, the values that models reach, and whether the condition is possible."""
        ratios, reached = question.ratios(self.domains, self.chance), []
        sides = [(t, b) if type(b) is Polynomial else (t * Fraction(1, b), 1) for t, b in ratios]
        require(sides[0][1] == sides[-1][1], "the two sides have different conditions")
        ratio = sum(x * top for x, (top, _) in zip((1, -1), sides, strict=False)), sides[0][1]
        for model in filter(None, (item["low"]["model"], item["high"]["model"])):
            chance = self.model(json.dumps(model))
            top, bottom = (sum(x * chance(e) for e, x in terms_of(p).items()) for p in ratio)
            reached.append(Fraction(top, bottom))
        limits = self.limit(-1, *ratio, item["low"]), self.limit(1, *ratio, item["high"])
        return limits, sorted(reached), self.limit(-1, ratio[1], 1, item["possible"]) > 0
