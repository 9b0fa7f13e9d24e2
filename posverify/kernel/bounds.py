"""The tightest bounds: a dual solution shows that no model passes an end, and a model reaches it.

A response is a variable with a setting of its parents, and a model is a distribution of values for
all responses. An event is a set of (response, value). A polynomial gives each event a weight.
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, product
from math import inf, lcm, prod
from typing import Any

from . import METER, Json, paired, reachable, require
from .language import number
from .models import Model, sides

Polynomial = dict[frozenset[Any], Any]
ALWAYS: frozenset[Any] = frozenset()


def added(*parts: tuple[Any, Polynomial]) -> Polynomial:
    total = Counter[Any]()
    for factor, polynomial in parts:
        total.update({event: factor * weight for event, weight in polynomial.items()})
    return {event: weight for event, weight in total.items() if weight}


class Responses:
    """The events whose chances the data fix, and those that nobody has."""

    def __init__(self, data: Any, proof: Json) -> None:
        self.data, self.domains, self.graph = data, data.domains, (graph := data.graph)
        self.listed = [(n, frozenset(at.items())) for n, at in proof["programs"]["responses"]]
        self.rank = {name: place for place, name in enumerate(proof["programs"]["order"])}
        self.district = {name: group for group in graph.districts(self.rank) for name in group}
        self.known: Polynomial = {ALWAYS: 1}
        moved = {self.read(event): number(chance) for chance, event in proof["programs"]["fit"]}
        # The chance that a district's first variables respond so is a product of conditionals.
        for name, place in self.rank.items():
            require(all(self.rank[p] < place for p in graph.parents[name]), "a parent comes late")
            before = [other for other in self.district[name] if self.rank[other] < place]
            given = sorted(graph.with_parents([*before, name]) - {name})
            counts = self.margin([*given, name])
            for setting, total in self.margin(given).items():
                whole = self.known[start := self.seen(before, at := paired(given, setting))]
                own = {start | self.seen([name], at | {name: v}): v for v in self.domains[name]}
                for event, v in own.items():
                    share = Fraction(counts[*setting, v], total)
                    self.known[event] = moved.get(event, whole * share)
                require(sum(self.known[event] for event in own) == whole, "the fit does not add up")
        self.never = [event for event, chance in self.known.items() if not chance]
        for cause, name in proof.get("monotone", ()):
            steps, falls = pairwise(self.domains[cause]), combinations(self.domains[name], 2)
            others = sorted(graph.parents[name] - {cause})
            domains = [self.domains[other] for other in others]
            for (z, more), (less, x), *rest in product(steps, falls, *domains):
                first = self.seen([name], at := paired([*others, cause, name], [*rest, z, x]))
                self.never.append(first | self.seen([name], at | {cause: more, name: less}))
        rows = Counter[Any]() if isinstance(data, Model) else self.margin(list(self.rank))
        groups, total, stated = set(self.district.values()), rows.total(), proof.get("fit") or {}
        fit = {
            r: prod(self.known[self.seen(g, paired(self.rank, r))] for g in groups) for r in rows
        }
        distance = sum(max(0, Fraction(rows[row], total) - fit[row]) for row in rows)
        require(distance <= stated.get("distance", 0) * (1 + 1e-9), "the fit is not that near")
        self.is_near = distance < 1e-6
        self.has_support = all(fit.values()) and sum(fit.values()) == int(bool(rows))

    def margin(self, names: list[str]) -> Counter[Any]:
        counts, data = Counter[Any](), self.data
        if isinstance(data, Model):
            settings = product(*map(self.domains.get, names))
            return +Counter({row: data.chance(paired(names, row)) for row in settings})
        for *cell, count in zip(*[data.columns[name] for name in names], data.counts, strict=True):
            counts[tuple(cell)] += count
        return counts

    def seen(self, names: Any, at: Json) -> frozenset[Any]:
        METER.get()(4 * len(names))
        parents = self.graph.parents
        return frozenset(((n, frozenset((p, at[p]) for p in parents[n])), at[n]) for n in names)

    def read(self, event: Json) -> frozenset[Any]:
        return frozenset((self.listed[r], self.domains[self.listed[r][0]][v]) for r, v in event)

    def chance(self, *listed: tuple[Json, Json]) -> Polynomial:
        """The chance of an event in each of some worlds; in an event, a treatment has its natural
        value. Districts are independent, so one whose part is known becomes a number.
        """
        worlds, parents = [world for world in listed if world[1]], self.graph.parents
        steps = [(n, w) for w, (do, at) in enumerate(worlds) for n in self.graph.ancestors(at, do)]
        steps.sort(key=lambda step: self.rank[step[0]])
        if len(worlds) == 1 and len(both := self.domains[last := steps[-1][0]]) == 2:
            do, at = worlds[0][0], dict(worlds[0][1])
            if at.pop(last) == both[0]:  # One polynomial serves both values.
                other = self.chance((do, at | {last: both[1]}))
                return added((1, self.chance((do, at))), (-1, other))
        states: Any = {(ALWAYS, ALWAYS): 1}
        for place, (name, w) in enumerate(steps, 1):
            (do, at), group, following = worlds[w], self.district[name], Counter[Any]()
            needed = {(parent, v) for other, v in steps[place:] for parent in parents[other]}
            closes, values = group.isdisjoint(dict(steps[place:])), self.domains[name]
            for (live, event), x in product(states, [at[name]] if name in at else values):
                own = self.seen([name], {n: y for (n, v), y in live if v == w} | do | {name: x})
                own |= {part for part in event if part[0][0] in group}
                kept = frozenset(step for step in (*live, ((name, w), x)) if step[0] in needed)
                if closes and own in self.known:
                    following[kept, event - own] += states[live, event] * self.known[own]
                elif len(dict(own)) == len(own) and self.known.get(own) != 0:
                    following[kept, event | own] += states[live, event]
            states = +following
        return {event: weight for (_, event), weight in states.items()}

    def ratio(self, entry: Json) -> tuple[Polynomial, Polynomial]:
        """An entry's quantity, as one polynomial over another. `among` adds worlds to `given`."""
        name, given, among, ratios = entry.get("mean"), entry["given"], entry.get("among", ()), []
        cells: Any = [(Fraction(v), {name: v}) for v in self.domains.get(name, ())]
        for sign, side in zip((1, -1), sides(entry), strict=False):
            worlds = [(x, (side["do"], given | at)) for x, at in cells or [(1, entry["outcome"])]]
            top = added(*[(x, self.chance(world, *among)) for x, world in worlds])
            bottom = self.chance((side["do"], given), *among)
            unit = Fraction(1, bottom[ALWAYS] if bottom.keys() == {ALWAYS} else 1)
            ratios.append(((sign * unit, top), added((unit, bottom))))
        require(ratios[0][1] == ratios[-1][1], "the two sides have different conditions")
        return added(*[top for top, _ in ratios]), ratios[0][1]

    def limit(self, sign: int, top: Polynomial, bottom: Polynomial, end: Json) -> Any:
        """sign * top <= limit * bottom in every model, if no response type takes the difference
        above 0 once the dual's terms are added. Those have mean 0, as districts are independent.
        """
        if not (end and end["limit"]):
            return sign * inf
        parts = [(sign, top), (-Fraction(end["limit"]), bottom)]
        for multiplier, event, side in ((y, self.read(e), self.read(s)) for y, e, s in end["dual"]):
            group = self.district[next(iter(event))[0][0]]
            require(all(name not in group for (name, _), _ in side), "a dual term is not centred")
            parts.append((Fraction(multiplier), {side: self.known[event], event | side: -1}))
        scale = lcm(*[weight.denominator for weight in added(*parts).values()])
        terms = {event: int(weight * scale) for event, weight in added(*parts).items()}
        terms |= dict.fromkeys(self.never, -1 - 2 * sum(map(abs, terms.values())))

        @cache
        def branch(group: frozenset[Any]) -> int:
            METER.get()(8 * len(group))
            [(chosen, _)] = Counter(r for event, _ in group for r, _ in event).most_common(1)
            left = {value: Counter[Any]() for value in self.domains[chosen[0]]}
            for event, weight in group:
                for value in [v for r, v in event if r == chosen] or left:
                    left[value][event - {(chosen, value)}] += weight
            return max(map(greatest, left.values()))

        def greatest(terms: Polynomial) -> int:  # Events that share no response are chosen apart.
            total, at = int(terms.pop(ALWAYS, 0)), dict[Any, Any]()
            for event in terms:
                for response, _ in event:
                    at.setdefault(response, []).append(event)
            while first := at and at.popitem()[1]:
                group = reachable(first, lambda event: [e for r, _ in event for e in at.pop(r, ())])
                total += branch(frozenset((event, terms[event]) for event in group))
            return total

        require(greatest(terms) <= 0, "the dual solution does not prove the bound")
        return sign * Fraction(end["limit"])

    def value(self, top: Polynomial, bottom: Polynomial, model: Json) -> Fraction:
        """A model is a list of latents, each with a weight for some types of its own responses."""
        home: dict[Any, Any] = {}
        for latent in [[(number(p), dict(self.read(kind))) for p, kind in own] for own in model]:
            fed = frozenset(name for name, _ in latent[0][1])
            shared = len(fed) < 2 or len(latent) < 2 or self.graph.hidden_causes(fed) == [fed]
            require(shared and sum(p for p, _ in latent) == 1, "a model has a strange latent")
            home |= dict.fromkeys(latent[0][1], latent)

        def chance(event: frozenset[Any]) -> Any:
            METER.get()(len(own := {id(home[r]): home[r] for r, _ in event}) + 8)
            parts = [(u, [(r, v) for r, v in event if home[r] is u]) for u in own.values()]
            return prod([sum(p for p, kind in u if kind.items() >= set(at)) for u, at in parts])

        whole = isinstance(self.data, Model) or len(self.rank) == len(self.graph.rank)
        fits = whole and all(chance(event) == p for event, p in self.known.items())
        require(fits and not any(map(chance, self.never)), "a model does not give the data")
        return Fraction(*(sum(w * chance(e) for e, w in side.items()) for side in (top, bottom)))

    def ends(self, entry: Json, item: Json) -> tuple[Any, list[Fraction], bool]:
        """The proved range, the values that models reach, and whether the condition is possible."""
        (top, bottom), low, high = self.ratio(entry), item["low"], item["high"]
        limits = self.limit(-1, top, bottom, low), self.limit(1, top, bottom, high)
        reached = sorted(self.value(top, bottom, e["model"]) for e in (low, high) if e["model"])
        return limits, reached, self.limit(-1, bottom, {ALWAYS: 1}, item["possible"]) > 0
