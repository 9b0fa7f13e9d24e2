"""A whole file, claim by claim. For `check`, each item of evidence proves a range for an entry."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, cached_property
from math import inf
from random import Random

from . import Json, Refused, Value, require
from .bounds import Responses
from .cells import Derivation
from .claims import check_failure, check_formula, check_hedge, check_pair
from .formulas import Algebra, Evaluator, is_defined
from .language import Graph, Node, parse, probability
from .models import Model, Source, Table, sides
from .trees import is_zero, restrict, sum_product

FORMAT = "posverify-result/1"
GROUPS = ("lemmas", "effects", "contrasts", "means", "mean_contrasts")
#: The errors that text or JSON of the wrong shape leads to.
DAMAGED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
#: How far a stated float may be from the exact number, as a share of the largest outcome.
TOLERANCE = 1e-9
Range = tuple[Value, Value]


def findings(proof: Json, implications: list[Node]) -> Iterator[tuple[str, bool | None, str]]:
    """Each claim's place, whether it holds (`None` if it owns to having no proof), and what was
    found. The implications between conditions that are left to cvc5 are added to the list.
    """
    require(proof["format"] == FORMAT, f"the format is not {FORMAT}")
    check = Check(proof) if proof["call"] == "check" else None
    for group, place, entry in [(g, *item) for g in GROUPS for item in enumerate(proof.get(g, ()))]:
        try:
            text = check.entry(entry) if check else _claim(proof, entry, implications)
            yield f"{group}[{place}]", True, text
        except (Refused, *DAMAGED) as fault:
            text = str(fault) if isinstance(fault, Refused) else f"it is malformed ({fault!r})"
            yield f"{group}[{place}]", None if entry.get("unproved") else False, text


def _claim(proof: Json, entry: Json, implications: list[Node]) -> str:
    graph, effect, verdict = Graph(proof["graph"]), parse(proof["query"]), entry["verdict"]
    if verdict == "not identifiable":
        check_hedge(graph, effect, entry["hedge"])
    if verdict == "unsound":
        check_failure(graph, effect, entry)
    claimed = entry["condition"] or verdict in ("identified", "sound")
    implications += check_formula(graph, effect, entry) if claimed else []
    return f"{verdict}{', given an implication that is left to cvc5' * bool(implications)}"


def key(entry: Json) -> Value:
    parts = (entry["do"], entry["given"], entry["outcome"], entry.get("versus") or {})
    return entry.get("mean"), *(frozenset(part.items()) for part in parts)


def conditions(entry: Json) -> list[Json]:
    return [{"do": side["do"], "outcome": entry["given"], "given": {}} for side in sides(entry)]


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
        self.value, self.ranges = Evaluator(self.data).value, dict[Value, Range]()
        #: The conditioning events that every model allows, and the pairs that were accepted.
        self.possible, self.pairs = set[Value](), dict[int, list[Model]]()
        #: The values that the models at the ends of an entry's bounds give it.
        self.reached: dict[Value, list[Fraction]] = {}

    @cached_property
    def responses(self) -> Responses:
        return Responses(self.data, self.proof)

    def entry(self, entry: Json) -> str:
        """Check an effect, a mean or a contrast."""
        self.in_query(entry)
        verdict, evidence, events = entry["verdict"], entry["evidence"], conditions(entry)
        chances = [self.range(event, entry.get("given_evidence", ())) for event in events]
        (low, high), rules = self.range(entry, evidence), {item["rule"] for item in evidence}
        if verdict == "identified":
            require(low == high, "the evidence leaves the effect open")
            require({*map(key, events)} <= self.possible, "the condition may be impossible")
            if entry.get("formula") and not rules & {"formula", "cell by cell"}:
                require(self.value(parse(entry["formula"])) == low, "the formula has another value")
        if verdict == "undefined":
            require((0, 0) in chances, "the condition may be possible")
        reached = self.reached.get(key(entry), [])
        if verdict == "not identifiable" and entry["certificate"]:
            covers = entry["shown"] == "covers the rows" and "violations" in entry
            strata = self.find(entry, lambda entry: entry["violations"]["cells"]) if covers else ()
            empty = [*self.proof["impossible"], *(row["at"] | row["missing"] for row in strata)]
            self.pair(entry)[0].require_fits(self.data, entry["shown"], empty)
        if self.data is self.declared and rules != {"equal sides"}:
            low, high = 1 - len(events), 1  # A support alone gives no number.
        slack = TOLERANCE * max(map(abs, self.scores(entry).values()), default=1)
        for name in [n for n in ("treated", "compliers") if "dual" in (entry.get(n) or {})]:
            own, among = entry[name], entry | self.population(entry, name)
            ends, values, possible = self.responses.ends(among, own["dual"])
            sure = possible and self.responses.is_near and ends[0] == ends[1]
            require(sure or own["verdict"] != "identified", f"the effect on the {name} is open")
            self.numbers(own, ends[0], ends[1], values, slack)
        return self.numbers(entry, low, high, reached, slack)

    def numbers(self, entry: Json, low: Value, high: Value, reached: Value, slack: float) -> str:
        """The stated numbers, against the proved range and the values that models reach."""
        verdict, estimate, attained = entry["verdict"], entry["estimate"], entry.get("attained")
        if verdict == "not identifiable" and (
            self.proof["monotone"] or not entry.get("certificate")
        ):
            require(len({*reached}) > 1 and self.responses.has_support, "no two models disagree")
        right = estimate is None or (
            verdict == "identified" and high - slack <= estimate <= low + slack
        )
        require(right, f"the estimate {estimate} is not what the evidence gives")
        if verdict == "undefined" or entry.get("bounds_checked") is False:
            return f"{verdict}, but not its bounds"
        wide = entry["bounds"][0] - slack <= low and high <= entry["bounds"][1] + slack
        require(wide, f"the evidence gives only the bounds [{float(low):g}, {float(high):g}]")
        least, most = (reached[0], reached[-1]) if reached else (high, low)
        require(
            all(least - slack <= x <= most + slack for x in attained or ()), "an end is not reached"
        )
        require(
            attained == entry["bounds"] or not entry.get("sharp"), "the bounds may not be sharp"
        )
        return f"{verdict}, and its {'bounds' if estimate is None else 'estimate'}"

    def population(self, contrast: Json, name: str) -> Json:
        """The treated, or those whom the monotone instruments move between the two levels."""
        if name == "treated":
            return {"given": contrast["given"] | contrast["do"]}
        (cause,), outcomes = contrast["do"], dict(asked_by(contrast).detail[0])
        others = self.graph.ancestors(outcomes, [cause])
        causes = {z for z, x in self.proof["monotone"] if x == cause} - others
        levels = sorted([s["do"][cause] for s in sides(contrast)], key=self.domains[cause].index)
        worlds = [
            ({z: self.domains[z][end] for z in causes}, {cause: levels[end]}) for end in (0, -1)
        ]
        return {"among": worlds}

    def in_query(self, entry: Json) -> None:
        query = self.parse(self.proof["query"]).detail
        for side in sides(entry):
            self.data.at(side["do"] | side["given"] | side["outcome"])
            own = [dict(terms) for terms in asked_by(side).detail]
            asked = [{n: own[i].get(n) if v == 0 else v for n, v in query[i]} for i in range(3)]
            require(own == asked, "the entry is not a cell of the query")

    def find(self, entry: Json, part: Value) -> Json:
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
        models = self.pairs.get(id(pair)) or check_pair(self.graph, self.domains, pair)
        require(models[0].effect(entry) != models[1].effect(entry), "the two models agree on it")
        return self.pairs.setdefault(id(pair), models)

    def scores(self, entry: Json) -> dict[str, Fraction]:
        return {value: Fraction(value) for value in self.domains.get(entry.get("mean"), ())}

    def range(self, entry: Json, evidence: Json) -> Range:
        """Where all the ranges meet. On a sample they may not, and then the later ones prevail."""
        is_cell = not entry.get("mean") and len(sides(entry)) == 1
        rules, low, high = (CELL_RULES if is_cell else {}) | RULES, -inf, inf
        found = [rules[item["rule"]](self, entry, item) for item in evidence]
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
        cells = [
            (x, entry | {"mean": None, "outcome": {name: v}}) for v, x in self.scores(entry).items()
        ]
        ranked, ends = sorted((score, *self.range(cell, ())) for score, cell in cells), []
        for order in (ranked, ranked[::-1]):  # The spare mass goes to the first values with room.
            mean, spare = 0, max(0, 1 - sum(low for _, low, _ in ranked))
            for score, low, high in order:
                mean, spare = mean + score * min(low + spare, high), max(0, spare - (high - low))
            ends.append(mean)
        return ends[0], ends[1]

    def by_formula(self, cell: Json, item: Json) -> Range:
        """A formula that is right on positive models is right where its value is their limit."""
        formula = self.parse(item.get("formula") or cell["formula"])
        guards = self.algebra.safe(formula, asked_by(cell), item.get("dominating", ()))
        value = self.value(formula)
        return (value, value) if is_defined(value) and self.value(Node("and", *guards)) else (0, 1)

    def by_terms(self, cell: Json, item: Json) -> Range:
        """A distribution's defined terms count towards it, and the rest may go wherever undefined
        ones could send it. With no formula, the terms are P(x, y) <= P(y | do(x)): consistency.
        """
        do, given = item["do"].items(), item["given"].items() if item["formula"] else ()
        beside = {n: v for n, v in cell["given"].items() if n not in dict([*do, *given])}
        event = [(name, 0) for name in (*cell["outcome"], *beside)]
        same = probability(cell["outcome"].items(), [*given, *beside.items()], do)
        self.algebra.require_equal(same, asked_by(cell))
        least, most = self.value(probability([*event, *do])), 1
        if item["formula"]:
            self.algebra.require_equal(self.parse(item["formula"]), probability(event, given, do))
            least, most = (self.value(self.parse(item["formula"]), fill) for fill in (0, 1))
        hit, free = self.data.event(cell["outcome"]), self.data.at(cell["outcome"])
        spare, at = (
            max(0, 1 - sum_product([least], free | self.data.at(beside))),
            self.data.at(beside),
        )
        masses = (
            sum_product([restrict(t, at), x], free)
            for t in (least, most)
            for x in (hit, is_zero(hit))
        )
        own, rest, own_most, rest_most = (x if is_defined(x) else 1 + spare for x in masses)
        towards, away = min(spare, own_most - own), min(spare, rest_most - rest)
        if not beside:
            return own + spare - away, own + towards
        low = Fraction(own, own + rest + away) if own + rest + away else 1
        return low, Fraction(own + towards, own + rest + towards) if own + towards else 0

    def by_cells(self, cell: Json, item: Json) -> Range:
        """A derivation. Its steps must give the formula on other weights for the same cells too."""
        if item["as"] == "positive":  # One term of Eq. 9 is.
            steps, at = (
                Derivation(self.data, item["steps"]),
                item["at"] | cell["do"] | cell["outcome"],
            )
            term = steps.cells(self.graph.ancestors(cell["outcome"], cell["do"]), at)
            require(all(map(steps.positive.get, term)), "the term may be zero")
            self.possible.add(key(cell))
            return 0, 1
        value = Derivation(self.data, item["steps"]).effect(cell, item)
        if not isinstance(self.data, Model):
            text = item.get("formula") or cell["formula"]
            other = self.data.reweighted(Random(text + str(item)))
            values = value, Derivation(other, item["steps"]).effect(cell, item)
            stated = self.value(parse(text)), Evaluator(other).value(parse(text))
            require(values == stated, "the derivation gives another formula")
        return value, value

    def by_dual(self, entry: Json, item: Json) -> Range:
        (low, high), self.reached[key(entry)], possible = self.responses.ends(entry, item)
        require(low < high or self.responses.is_near, "ends that meet on a fit identify nothing")
        self.possible.update(map(key, conditions(entry)) if possible else ())
        return low, high

    def by_equal_sides(self, contrast: Json, item: Json) -> Range:
        self.algebra.require_equal(*map(asked_by, sides(contrast)))
        return 0, 0


CELL_RULES = {"formula": Check.by_formula, "defined terms": Check.by_terms}
CELL_RULES |= {"cell by cell": Check.by_cells}
RULES = {"equal sides": Check.by_equal_sides, "dual": Check.by_dual}
