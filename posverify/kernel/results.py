"""A whole file, claim by claim. In `check`, each item of evidence proves a range of values."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from math import inf
from random import getrandbits

from . import Json, Refused, Value, reachable, require
from .bounds import Responses
from .cells import Derivation
from .formulas import Algebra, Evaluator, is_defined
from .language import Graph, Node, Question, Terms, Worlds, defined_in, number, parse, probability
from .models import Model, Source, Table
from .trees import is_zero, pointwise, restrict

FORMAT, IF_DEFINED = "posverify-result/1", "the formula is defined"
GROUPS, AMONG = ("effects", "contrasts", "means", "mean_contrasts"), ("treated", "compliers")
VERDICTS = {"identify": ["identified", "not identifiable"], "audit": ["sound", "unsound"]}
VERDICTS["check"] = [*VERDICTS["identify"], "undefined", "unknown", "needs a model"]
#: The errors that text or JSON of the wrong shape leads to.
DAMAGED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
Range = tuple[Value, Value]
HAIR = Fraction(1, 10**15)  # Ranges that a sample sets at odds keep this width, and fix no value.


def findings(proof: Json, implications: list[Value]) -> Iterator[tuple[str, bool | None, str]]:
    """Each claim's place, whether it holds (`None` if it owns to lacking a proof), and why."""
    require(proof["format"] == FORMAT, f"the format is not {FORMAT}")
    check, defines = proof["call"] == "check" and Check(proof).whole(), bool(proof["definitions"])
    for group, place, entry in [(g, *item) for g in GROUPS for item in enumerate(proof.get(g, ()))]:
        try:
            text = check.entry(entry) if check else check_claim(proof, entry, implications)
            yield f"{group}[{place}]", True, text + ", as the file defines its terms" * defines
        except (Refused, *DAMAGED) as fault:
            text = str(fault) if isinstance(fault, Refused) else f"it is malformed ({fault!r})"
            yield f"{group}[{place}]", None if entry.get("unproved") else False, text


def check_pair(graph: Graph, domains: Json, pair: Json, defined: Json) -> list[Model]:
    """Two models with the same observations and different effects: `posverify-pair/1`."""
    first, second = models = [Model(graph, domains, data) for data in pair["models"]]
    effects = [model.effect(asked := Question.of(pair["query"], defined)) for model in models]
    for n, effect, text in zip((1, 2), effects, pair["effects"], strict=True):
        require(effect == (text and number(text)), f"the effect in model {n} is not {text}")
    require(effects[0] != effects[1], "the two models agree on the effect")
    require(first.agrees_with(second), "the two models disagree on the observations")
    cell = first.at({name: v for part in asked[:3] for name, v in part if isinstance(v, str)})
    met = Evaluator(first).value(parse(condition := pair.get("condition", "true"), defined))
    require(restrict(met, cell) == 1, f"the observations do not meet the condition {condition}")
    return models


def check_claim(proof: Json, entry: Json, implications: list[Value]) -> str:
    """The verdict of `identify` or `audit`. What is left to cvc5 is listed, with its proof."""
    graph, defined, verdict = Graph(proof["graph"]), defined_in(proof), entry["verdict"]
    require(verdict in VERDICTS[proof["call"]], f"{verdict} is no verdict that has a proof")
    asked = Question(*parse(proof["query"], defined, is_query=True).detail)
    if verdict == "not identifiable":
        check_hedge(graph, asked, entry["hedge"])
    if verdict == "unsound":
        check_failure(Model(graph, entry["domains"], entry["model"]), asked, entry, defined)
    claimed = entry["condition"] or verdict in ("identified", "sound")
    for text, implication in check_formula(graph, asked, entry, defined) if claimed else ():
        require(proof["implications"].get(text), f"no proof is stored that this suffices: {text}")
        implications.append((implication, proof["implications"][text]))
    return f"{verdict}{', given an implication that is left to cvc5' * bool(implications)}"


def check_formula(graph: Graph, asked: Question, entry: Json, defined: Json) -> list[Value]:
    """The formula is right on positive models, or no model counts. Implications do the rest."""
    algebra, formula, evidence = Algebra(graph), parse(entry["formula"], defined), entry["evidence"]
    effect, given, do, way = probability(*asked[:3]), asked.given, asked.do, evidence.get("way")
    empty = entry["verdict"] == "sound" and evidence.get("vacuous") and [parse("false")]
    needs = empty or algebra.safe(formula, effect, way, evidence.get("dominating", ()))
    if given:  # It is possible if it is seen with the treatments that reach it, or by a formula.
        worlds, chances = Worlds(graph, (given, do)), [parse(x, defined) for x in evidence["given"]]
        terms = worlds.terms - (worlds.symbols - given - do)
        seen = Node("*", probability(terms.union(*[x.free for x in worlds.rules])), *worlds.rules)
        needs += [x for c in chances for x in algebra.safe(c, probability(given, do=do), way)]
        needs.append(Node("or", *(chance.somewhere(">", effect) for chance in [seen, *chances])))
    premises = {x: parse(x, defined) for x in (entry["condition"], entry.get("assumed")) if x}
    if needs and entry["verdict"] == "sound" and not entry["assumed"]:
        premises[IF_DEFINED] = formula.somewhere(">=", effect)
    safe = Node("and", formula.somewhere(">=", effect), *needs)
    return [(text, Node("implies", premise, safe)) for text, premise in premises.items()]


def check_hedge(graph: Graph, asked: Question, hedge: Json) -> None:
    """A hedge (Shpitser and Pearl) under a district that the effect reads, as in section 7.3."""
    forest, subforest = {*hedge["forest"]}, {*hedge["subforest"]}
    for nodes in (forest, subforest):
        rooted = reachable(hedge["roots"], lambda name: graph.parents[name] & nodes)  # noqa: B023
        require(graph.districts(nodes) == [rooted], "a set of the hedge is no rooted c-forest")
    read = set().union(*asked.tied_districts(graph))
    require(subforest <= forest & read and forest - read, "the hedge does not bear on the effect")


def check_failure(model: Model, asked: Question, entry: Json, defined: Json) -> None:
    """A model that meets the condition, on which the formula is wrong or is nowhere defined."""
    values = {(name := n.rstrip("'"), len(n) - len(name)): v for n, v in entry["values"].items()}
    at = {model.variable(s): model.at({s[0]: v}).popitem()[1] for s, v in values.items()}
    cell = {model.variable(s): values[s] for s in probability(*asked[:3]).free}
    texts, truth = (entry["assumed"] or "true", entry["formula"]), model.effect(asked.at(values))
    met, found = (restrict(Evaluator(model).value(parse(text, defined)), cell) for text in texts)
    require(met == 1, "the model does not meet the condition")
    nowhere = entry["assumed"] and pointwise(lambda value, _: is_defined(value), found) == 0
    wrong = restrict(pointwise(lambda value, _: is_defined(value) and value != truth, found), at)
    require(nowhere or wrong == 1, "the formula does not fail on the model")


class Check:
    """A result of `check`, on a table, a network or a declared support."""

    def __init__(self, proof: Json) -> None:
        self.proof, self.graph, self.domains = proof, Graph(proof["graph"]), proof["domains"]
        self.data = declared = Source(self.graph, self.domains, proof["impossible"])
        for name, kind in (("network", Model), ("table", Table)):
            self.data = kind(self.graph, self.domains, proof[name]) if name in proof else self.data
        require(self.data.lies_within(declared.weights), "a declared cell occurs in the data")
        self.is_declared = self.data is declared
        if self.is_declared and proof.get("random weights"):  # What they show, the support shows.
            rows = [*declared.margin([*self.domains])]
            table = {"rows": rows, "counts": [1 + getrandbits(64) for _ in rows]}
            self.data = Table(self.graph, self.domains, table | {"columns": self.domains})
        self.algebra, self.defined = Algebra(self.graph), defined_in(proof)
        self.value, self.parse = Evaluator(self.data).value, cache(lambda x: parse(x, self.defined))
        self.responses = cache(lambda: Responses(self.data, proof))
        #: Proved so far: ranges, values that models reach, events that all models allow, and pairs.
        self.ranges, self.reached = dict[Question, Range](), dict[Question, list[Fraction]]()
        self.possible, self.pairs = set[Question](), dict[int, Value]()

    def whole(self) -> "Check":
        proof, defined, texts = self.proof, self.defined, [self.proof["query"], *self.proof["arms"]]
        queries = [Question(*parse(text, defined, is_query=True).detail) for text in texts]
        groups = [queries, *([Question.of(entry, defined) for entry in proof[g]] for g in GROUPS)]
        asked, *own = ({cell for q in group for cell in q.cells(self.domains)} for group in groups)
        require(all(cells <= asked for cells in own), "an entry is not a cell of the query")
        require((own[0] or own[2]) == asked, "a cell of the query has no entry")
        return self

    def entry(self, entry: Json) -> str:
        """Check an effect, a mean or a contrast. One among other people states its own question."""
        question, verdict = Question.of(entry, self.defined), entry["verdict"]
        require(verdict in VERDICTS["check"], f"{verdict} is no verdict")
        events = [Question(q.given, Terms(), q.do, among=q.among) for q in question.sides()]
        chances = [self.range(event, entry["given_evidence"]) for event in events]
        low, high = self.range(question, items := entry["evidence"])
        if verdict == "identified":
            require(low == high, "the evidence leaves the effect open")
            require(self.possible.issuperset(events), "the condition may be impossible")
            # The evidence proves this very formula, or else its value on these data.
            if (own := entry.get("formula")) and {"rule": "formula", "formula": own} not in items:
                right = (self.value(self.parse(own)),) * 2 in self.applied(question, items)
                require(right and type(self.data) is not Source, "the formula is not proved")
        require(verdict != "undefined" or (0, 0) in chances, "the condition may be possible")
        text = verdict + (self.refuted(question, entry) if verdict == "not identifiable" else "")
        if self.is_declared and items != [{"rule": "equal sides"}]:  # A support gives no number.
            low, high = (-inf, inf) if entry.get("mean") else (1 - len(events), 1)
        text += f", and its {self.numbers(question, entry, low, high)}"
        parts = {question, *events, *question.sides(), *question.cells(self.domains)}
        if (has_dual := bool(parts & self.reached.keys())) and (moved := self.responses().moved):
            text += f", on a fit that moves {float(moved):.2g} of the table"
        text += ", if any model gives the table" * (has_dual and not any(self.reached.values()))
        return "; ".join([text, *(f"{n}: {self.entry(entry[n])}" for n in AMONG if entry.get(n))])

    def numbers(self, question: Question, entry: Json, low: Value, high: Value) -> str:
        """The stated floats may be off by a billionth of the largest outcome."""
        slack = 1e-9 * max(map(abs, question.sides()[0].scores(self.domains).values()))
        estimate, attained, (least, most) = map(entry.get, ("estimate", "attained", "bounds"))
        right = entry["verdict"] == "identified" and high - slack <= (estimate or 0) <= low + slack
        require(estimate is None or right, f"the estimate {estimate} does not follow")
        wide = least - slack <= low and high <= most + slack
        require(wide, f"the evidence gives only the bounds [{float(low):g}, {float(high):g}]")
        ends = self.reached.get(question) or [high, low]
        within = all(ends[0] - slack <= end <= ends[-1] + slack for end in attained or ())
        require(within, "an end is not reached")
        require(attained == [least, most] or not entry.get("sharp"), "the bounds may not be sharp")
        return "sharp " * bool(entry.get("sharp")) + "bounds" if estimate is None else "estimate"

    def refuted(self, question: Question, entry: Json) -> Value:
        """By a pair, which need not be monotone, or by the models at the ends of the bounds."""
        if self.proof["monotone"] or not entry.get("certificate"):
            differ = len({*self.reached.get(question, ())}) > 1
            require(differ and self.responses().has_support, "no two models disagree")
        if not entry.get("certificate"):
            return ""
        covers = entry["shown"] == "covers the rows"
        strata = self.find(entry, lambda x: x.get("violations", {}).get("cells", ())) * covers
        empty = [*self.proof["impossible"], *(row["at"] | row["missing"] for row in strata)]
        self.pair(question, entry).require_fits(self.data, entry["shown"], empty)
        return " on a support that covers the rows" * covers

    def find(self, entry: Json, part: Value) -> Json:
        """A part of an entry, or of the entry that `same_as` names there, such as `effects[0]`."""
        where = part(entry)["same_as"][:-1].split("[") if "same_as" in part(entry) else ()
        return part(self.proof[where[0]][int(where[1])] if where else entry)

    def pair(self, question: Question, entry: Json) -> Value:
        """One of two models of this graph that have the same observations, and differ on this."""
        pair = self.find(entry, lambda entry: entry["certificate"])
        require(pair["graph"] == self.proof["graph"], "its pair is for another graph")
        if id(pair) not in self.pairs:
            self.pairs[id(pair)] = *check_pair(self.graph, self.domains, pair, self.defined), pair
        (first, second, _), own = self.pairs[id(pair)], Question.of(pair["query"], self.defined)
        differ = question == own or first.effect(question) != second.effect(question)
        require(differ, "the two models agree on it")
        return first

    def applied(self, question: Question, evidence: Json) -> list[Range]:
        rules = {item["rule"].replace("_", " ") for item in evidence} - {"parts"}
        weighed = type(self.data) is not Source or rules.isdisjoint(["cell by cell", "dual"])
        require(weighed, "a derivation needs random weights on a support")
        fits = rules <= {"equal sides", "dual"} or question.cells(self.domains) == [question]
        require(rules <= {"dual"} or (fits and not question.among), "a rule is for another kind")
        return [getattr(self, "by_" + x["rule"].replace(" ", "_"))(question, x) for x in evidence]

    def range(self, question: Question, evidence: Json) -> Range:
        """Where all the ranges meet. On a sample they may not, and then the later ones prevail."""
        found, low, high = self.applied(question, evidence), -inf, inf
        for least, most in [*found, self.ranges.get(question) or self.by_parts(question, {})]:
            width, low = HAIR * (low < high and least < most), min(max(low, least), most)
            high = max(min(high, most), low + width)  # Only a point gives a point.
        self.ranges[question] = low, high
        self.possible |= {question} if low > 0 else set()
        return low, high

    def by_parts(self, question: Question, item: Json) -> Range:
        """A contrast from its sides, and a mean from its cells. Those may come with evidence."""
        for cell, own in zip(question.cells(self.domains), item.get("cells", ()), strict=False):
            self.range(cell, own)
        if question.versus:
            (low, high), (least, most) = (self.range(side, ()) for side in question.sides())
            return low - most, high - least
        if question in (scores := question.scores(self.domains)):
            return int(not (question.outcome or question.among)), 1
        ranked, ends = sorted((score, *self.range(c, ())) for c, score in scores.items()), []
        for order in (ranked, ranked[::-1]):  # The spare mass goes to the first values with room.
            mean, spare = 0, max(0, 1 - sum(low for _, low, _ in ranked))
            for score, low, high in order:
                mean, spare = mean + score * min(low + spare, high), max(0, spare - (high - low))
            ends.append(mean)
        return ends[0], ends[1] + HAIR * (sum(low < high for _, low, high in ranked) > 1)

    def proved(self, item: Json, effect: Node) -> Node:
        """A formula that is right on positive models is right where its value is their limit."""
        guards = self.algebra.safe(formula := self.parse(item["formula"]), effect, item.get("way"))
        require(self.value(Node("and", *guards)) == 1, "a zero hides an unbounded factor")
        return formula

    def by_formula(self, cell: Question, item: Json) -> Range:
        value = self.value(self.proved(item, probability(*cell[:3])))
        return (value, value) if is_defined(value) else (0, 1)

    def by_defined_terms(self, cell: Question, item: Json) -> Range:
        """A formula gives the distribution of the outcome, the conditions and what the rules read,
        given the conditions that are `held`. Its defined terms count, and the rest may go wherever
        undefined ones could send it. With no formula, the terms are P(x, y) <= P(y | do(x)).
        """
        held = Terms(term for term in cell.given if term[0] in item["held"])
        before, beside = Worlds(self.graph, (held, cell.do)), cell.given - held
        reached = {*before.terms, *before.rules} - {*before.symbols, *held, *dict(held).values()}
        require(not (before.rules if item["formula"] else reached), "a held condition may change")
        free = {(name, 0) for name, _ in cell.outcome | beside}
        worlds = Worlds(self.graph, (held | free, cell.do))
        given = {(rule.detail["name"], 1) for rule in worlds.rules}
        free |= worlds.symbols & given.union(*worlds.rules.values())
        effect = probability(free - given, held, (dict(cell.do) | dict(given)).items())
        seen = probability(worlds.terms - worlds.symbols | free, held)
        formula = self.proved(item, effect) if item["formula"] else seen
        least, most = self.value(formula, 0), self.value(formula, 1) if item["formula"] else 1
        hit, met = self.data.event(cell.outcome), self.data.event(beside)
        spare = max(1 - self.data.summed(worlds, [least], free), HAIR * bool(item["formula"]))
        parts = [[tree, met, outcome] for tree in (least, most) for outcome in (hit, is_zero(hit))]
        masses = (self.data.summed(worlds, trees, free) for trees in parts)
        own, rest, own_most, rest_most = (x if is_defined(x) else 1 + spare for x in masses)
        room = rest_most - rest if own or not rest_most else spare  # A misfit proves nothing > 0.
        towards, away = min(spare, own_most - own), min(spare, room)
        if not beside:
            return own + min(spare - away, towards * (1 - HAIR * bool(away))), own + towards
        low = Fraction(own, own + rest + away) if own + rest + away else 1
        return low, Fraction(own + towards, own + rest + towards) if own + towards else 0

    def by_cell_by_cell(self, cell: Question, item: Json) -> Range:
        steps = Derivation(self.data, item["steps"])
        if item["as"] != "positive":
            return (value := steps.effect(cell, item)), value
        at, districts = item["at"] | dict(cell.do | cell.outcome), cell.tied_districts(self.graph)
        term = steps.cells(set().union(*districts), at)
        require(all(map(steps.positive.get, term)), "the term of Eq. 9 may be zero")
        self.possible.add(cell)
        return 0, 1

    def by_dual(self, question: Question, item: Json) -> Range:
        (low, high), self.reached[question], possible = self.responses().ends(question, item)
        rounded = self.responses().moved < 1e-6 and self.responses().has_support
        require(low < high or rounded, "ends that meet on a fit identify nothing")
        events = {Question(q.given, Terms(), q.do, among=q.among) for q in question.sides()}
        self.possible |= events if possible else set()
        return low, high

    def by_equal_sides(self, contrast: Question, item: Json) -> Range:
        first, second = (self.algebra.form(probability(*side[:3])) for side in contrast.sides())
        require(first == second, "the two sides may differ")
        return 0, 0
