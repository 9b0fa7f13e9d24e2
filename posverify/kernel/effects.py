"""The result of `check`. Each item of an entry's evidence proves a range for its quantity."""

from fractions import Fraction
from functools import cache
from math import inf
from typing import Any

from . import Json, require
from .algebra import Algebra
from .cells import Derivation
from .claims import check_pair
from .formulas import Evaluator, is_defined
from .language import Graph, Node, parse, probability
from .models import Model, Source, Table, sides
from .trees import is_zero, restrict, sum_product

Range = tuple[Any, Any]
#: How far a stated float may be from the exact number, as a share of the largest that it could be.
TOLERANCE = 1e-9


def key(entry: Json) -> Any:
    parts = (entry["do"], entry["given"], entry["outcome"], entry.get("versus") or {})
    return entry.get("mean"), *(frozenset(part.items()) for part in parts)


def asked_by(cell: Json) -> Node:
    outcome = [(cell["mean"], 0)] if cell.get("mean") else cell["outcome"].items()
    return probability(outcome, cell["given"].items(), cell["do"].items())


class Check:
    def __init__(self, proof: Json) -> None:
        self.proof, self.graph, self.domains = proof, Graph(proof["graph"]), proof["domains"]
        self.data = self.declared = Source(self.graph, self.domains, proof.get("impossible", ()))
        for name, kind in (("table", Table), ("network", Model)):
            self.data = kind(self.graph, self.domains, proof[name]) if name in proof else self.data
        self.algebra, self.parse = Algebra(self.graph), cache(parse)
        self.filled = Evaluator(self.data, 0), Evaluator(self.data, 1)
        self.ranges: dict[Any, Range] = {}
        #: The conditioning events that every model allows, and the pairs that were accepted.
        self.possible: set[Any] = set()
        self.pairs: dict[Any, list[Model]] = {}

    def entry(self, entry: Json) -> str:
        """Check an effect, a mean or a contrast."""
        self.in_query(entry)
        verdict, estimate = entry["verdict"], entry["estimate"]
        events = [{"do": s["do"], "outcome": entry["given"], "given": {}} for s in sides(entry)]
        chances = [self.range(event, entry.get("given_evidence", ())) for event in events]
        low, high = self.range(entry, entry["evidence"])
        if verdict == "identified":
            require(low == high, "the evidence leaves the effect open")
            require(
                {*map(key, events)} <= self.possible, "the conditioning event may be impossible"
            )
            tied = {item["rule"] for item in entry["evidence"]} & {"formula", "cell by cell"}
            if entry.get("formula") and not tied:
                value = self.filled[0].exact(self.parse(entry["formula"]))
                require(value == low, "the formula does not give the estimate")
        elif verdict == "undefined":
            require((0, 0) in chances, "the conditioning event may be possible")
        elif verdict == "not identifiable":
            covers = entry["shown"] == "covers the rows" and "violations" in entry
            strata = self.find(entry, lambda entry: entry["violations"]["cells"]) if covers else ()
            empty = [*self.declared.impossible, *(row["at"] | row["missing"] for row in strata)]
            self.pair(entry)[0].require_fits(self.data, entry["shown"], empty)
        if self.data is self.declared and entry["evidence"] != [{"rule": "equal sides"}]:
            low, high = -int(len(events) > 1), 1  # A support alone gives no number.
        slack = TOLERANCE * max(map(abs, self.scores(entry).values()), default=1)
        if estimate is not None:
            right = verdict == "identified" and low == high and abs(estimate - low) <= slack
            require(right, f"the estimate {estimate} is not what the evidence gives")
        if verdict == "undefined" or entry.get("bounds_checked") is False:
            return f"{verdict}, but not its bounds"
        wide = entry["bounds"][0] - slack <= low and high <= entry["bounds"][1] + slack
        require(wide, f"the evidence gives only the bounds [{float(low):g}, {float(high):g}]")
        return f"{verdict}, and its {'bounds' if estimate is None else 'estimate'}"

    def in_query(self, entry: Json) -> None:
        for side in sides(entry):
            self.data.at(side["do"] | side["given"] | side["outcome"])
            for own, asked in zip(
                asked_by(side).detail, self.parse(self.proof["query"]).detail, strict=True
            ):
                fits = dict(own).keys() == dict(asked).keys() and all(
                    v == 0 or (n, v) in own for n, v in asked
                )
                require(fits, "the entry is not a cell of the query")

    def find(self, entry: Json, part: Any) -> Any:
        """A part of an entry, or of the entry that `same_as` names there."""
        if isinstance(found := part(entry), dict) and "same_as" in found:
            group, place = found["same_as"].rstrip("]").split("[")
            return part(self.proof[group][int(place)])
        return found

    def pair(self, entry: Json) -> list[Model]:
        """Two models of this graph, with the same observations, that disagree on this entry."""
        pair = self.find(entry, lambda entry: entry["certificate"])
        ours = pair and all(pair[part] == self.proof[part] for part in ("graph", "domains"))
        require(ours, "it has no pair for this graph and these domains")
        if id(pair) not in self.pairs:
            self.pairs[id(pair)] = check_pair(self.graph, self.domains, pair)
        first, second = (model.effect(entry) for model in self.pairs[id(pair)])
        require(first != second, "the two models agree on this entry")
        return self.pairs[id(pair)]

    def scores(self, entry: Json) -> dict[str, Fraction]:
        return {value: Fraction(value) for value in self.domains.get(entry.get("mean"), ())}

    def range(self, entry: Json, evidence: Json) -> Range:
        """Where all the ranges meet. On a sample they may not, and then the later ones prevail."""
        low, high = -inf, inf
        found = [RULES[item["rule"]](self, entry, item) for item in evidence]
        for least, most in [*found, self.ranges.get(key(entry)) or self.from_parts(entry)]:
            low, high = (min(max(end, least), most) for end in (low, high))
        self.ranges[key(entry)] = low, high
        self.possible |= {key(entry)} if low > 0 else set()
        return low, high

    def from_parts(self, entry: Json) -> Range:
        """A contrast from its sides, and a mean from its cells, as far as those are checked."""
        if len(both := sides(entry)) > 1:
            (low, high), (least, most) = (self.range(side, ()) for side in both)
            return low - most, high - least
        if not (name := entry.get("mean")):
            return int(not entry["outcome"]), 1
        cell = entry | {"mean": None}
        ranked = sorted(
            (x, *self.range(cell | {"outcome": {name: v}}, ()))
            for v, x in self.scores(entry).items()
        )
        ends = []
        for order in (ranked, ranked[::-1]):  # The spare mass goes to the first values with room.
            mean, spare = 0, max(0, 1 - sum(low for _, low, _ in ranked))
            for score, low, high in order:
                mean, spare = mean + score * min(low + spare, high), max(0, spare - (high - low))
            ends.append(mean)
        return ends[0], ends[1]

    def by_formula(self, cell: Json, item: Json) -> Range:
        """A formula that is right on positive models is right where its value is their limit."""
        formula, value_of = self.parse(item.get("formula") or cell["formula"]), self.filled[0].exact
        guards = self.algebra.safe(formula, asked_by(cell), item.get("dominating", ()))
        require(not formula.free, "a formula has a variable with no value")
        value = value_of(formula)
        return (value, value) if is_defined(value) and value_of(Node("and", *guards)) else (0, 1)

    def by_terms(self, cell: Json, item: Json) -> Range:
        """A distribution's defined terms count towards it. The rest may go wherever terms could
        send it. With no formula, the terms are P(x, y) <= P(y | do(x)), which is consistency.
        """
        event, given, do = (whole := self.parse(item["of"])).detail
        names, outcome = [name for name, _ in event], asked_by(cell).detail[0]
        beside = {name: value for name, value in cell["given"].items() if name in names}
        plain = whole.free == set(event) and set(names) == {*beside, *dict(outcome)}
        require(plain, "the terms are not those of the outcomes and conditions")
        self.algebra.require_equal(
            probability(outcome, (*given, *beside.items()), do), asked_by(cell)
        )
        if item["formula"]:
            self.algebra.require_equal(formula := self.parse(item["formula"]), whole)
            require(formula.free <= whole.free, "a formula has a variable with no value")
            least, most = (evaluate(formula) for evaluate in self.filled)
        else:
            least, most = self.filled[0](probability(event + do)), 1
            require(not given, "consistency is for a joint distribution")
        hit, at = self.data.event(cell["outcome"]), self.data.at(beside)
        free = {self.data.variables[name] for name in names}
        spare = max(0, 1 - sum_product([least], free))
        (own, rest), (own_most, rest_most) = (
            [
                sum_product([restrict(tree, at), part], free - at.keys())
                for part in (hit, is_zero(hit))
            ]
            for tree in (least, most)
        )
        towards, away = (
            min(spare, x) if is_defined(x) else spare for x in (own_most - own, rest_most - rest)
        )
        if not beside:
            return own + spare - away, own + towards
        low = Fraction(own, own + rest + away) if own + rest + away else 1
        return low, Fraction(own + towards, own + rest + towards) if own + towards else 0

    def by_cells(self, cell: Json, item: Json) -> Range:
        """The same steps, on other weights for the same cells, must give the formula there too."""
        values = []
        for data in (
            [self.data]
            if isinstance(self.data, Model)
            else [self.data.reweighted(str(item)), self.data]
        ):
            derivation = Derivation(data, item["steps"])
            if item["as"] == "positive":
                require(derivation.is_positive(cell, item["at"]), "no positive term was shown")
                self.possible.add(key(cell))
                return 0, 1
            values.append(value := derivation.effect(cell, item))
            require(value is not None, "the derivation leaves the effect open")
            if not isinstance(data, Model):
                formula = self.parse(item.get("formula") or cell["formula"])
                require(Evaluator(data)(formula) == value, "the derivation gives another formula")
        return value, value

    def by_equal_sides(self, contrast: Json, item: Json) -> Range:
        self.algebra.require_equal(*map(asked_by, sides(contrast)))
        return 0, 0


RULES = {
    "formula": Check.by_formula,
    "defined terms": Check.by_terms,
    "cell by cell": Check.by_cells,
    "equal sides": Check.by_equal_sides,
}
