"""Formulas: their values on given data, and their equality on every positive model of a graph."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import count, product
from math import nan

from . import Json, Value, collected, reachable, require
from .language import COMPARISONS, Graph, Node, Term, Terms, Worlds, parse
from .models import Source
from .trees import Tree, is_zero, pointwise, sum_product, total

#: A product of atoms, each to a power. An atom is a shape, and the terms that it reads.
Form = dict[tuple[Node, tuple[Term, ...]], int]


def is_defined(value: Value) -> bool:
    """An undefined value is a NaN, which spreads through sums and products. Others are exact."""
    return not isinstance(value, float)


class Evaluator:
    """Prop. 6.1: a zero factor absorbs an undefined one, and nothing else does. True is 1.

    With a `fill` of 0 or 1, the result is a lower or an upper bound on every limit of a formula's
    values on positive models, if it is `safe`: a term is at least 0, and a probability at most 1.
    """

    def __init__(self, source: Source) -> None:
        self.source, self.value, self._chance = source, cache(self._value), cache(source.chance)

    def _value(self, node: Node, fill: Value = nan) -> Tree:
        # A sum takes its body's factors one by one, since their product may be too large to hold.
        opened = node.kind in ("Sum", "exists") and node.parts[0].kind in ("*", "and")
        parts = [self.value(part, fill) for part in (node.parts[0] if opened else node).parts]
        bound = map(self.source.variable, node.detail if parts else ())
        match node.kind:
            case "number":
                return node.detail
            case "defined":
                return self.source.weight("", node)
            case "Sum" | "*" | "and":
                return sum_product(parts, bound)
            case "P":
                event, given, _ = node.detail
                return self._ratio(fill, self._chance(event | given), self._chance(given))
            case "/":
                return self._ratio(nan if fill else 0, parts[0], self.value(node.parts[1], nan))
            case "+" | "-":
                return total(parts) if node.kind == "+" else pointwise(lambda a, b: a - b, *parts)
            case "exists":
                return is_zero(is_zero(sum_product(parts, bound)))
            case "forall" | "or":
                return is_zero(sum_product(map(is_zero, parts), bound))
            case "not" | "implies":
                return is_zero(sum_product([parts[0], *map(is_zero, parts[1:])]))
        return pointwise(lambda a, b: int(is_defined(a) and COMPARISONS[node.kind](a, b)), *parts)

    def _ratio(self, gap: Value, *sides: Tree) -> Tree:
        return pointwise(lambda a, b: Fraction(a, b) if is_defined(a) and b > 0 else gap, *sides)


class Algebra:
    """Q[S] is the chance that the nodes of S take their values when all others are set.

    1. P(a | do(b)) is Q[the ancestors of a without b], summed over all but a (Eq. 9).
    2. Q[S] is the product of Q over the districts of S (Lemma 5.1).
    3. Q[S] summed over a member with no child in S is Q of the other members.
    4. Positive factors cancel, and a factor moves across a sum over what it does not read.

    Each rule holds at every domain size. So equal forms are a proof; unequal ones show nothing.
    """

    def __init__(self, graph: Graph) -> None:
        #: A shape is "Q" of some nodes, a "weight", or a "Sum" over some names of some factors.
        self._shape, self._fresh = cache(lambda kind, x: Node(kind, detail=x)), count(-1, -1)
        self.graph, self.form, self._cases = graph, cache(self._form), cache(self._expanded)

    def _form(self, node: Node) -> Form:
        parts = [self.form(part) for part in node.parts]
        if node.kind == "P":
            event, given, do = node.detail
            parts = [*self._cases(event | given, do), *self._cases(given, do)]
        if node.kind == "Sum":
            return self._sum(parts[0], set(node.detail))
        if node.kind in ("number", "defined") and node.detail != 1:  # Only its text is known.
            text, *terms = node.detail["test"] if node.kind == "defined" else [str(node.detail)]
            return {(self._shape("weight", text), tuple(map(tuple, terms))): 1}
        require(node.kind in ("P", "*", "/", "number"), "a formula subtracts, or adds in a term")
        powers = [1] * len(parts) if node.kind in ("*", "number") else [1, -1]
        return collected((a, x * p[a]) for p, x in zip(parts, powers, strict=True) for a in p)

    def _expanded(self, event: Terms, do: Terms, way: str | None = None) -> list[Form]:
        """Rule 1, times the weights of rules and ranges. Their definitions write those as sums of
        cases, in several ways. A case multiplies tests, and may settle a summed symbol at one term.
        """
        needed, forms = Worlds(self.graph, (event, do)), []
        summed, rules = needed.symbols - event - do, needed.rules.items()
        keys = {x: str([way, own, sorted(summed & {*own, *x.free})]) for x, own in rules}
        for cases in product(*[rule.detail["cases"][key] for rule, key in keys.items()]):
            pairs = [(tuple(old), tuple(new)) for case in cases for old, new in case["settles"]]
            require(len(summed & (at := dict(pairs)).keys()) == len(pairs), "a case settles no sum")
            form = self._c_factors([at.get(t, t) for t in terms] for terms in needed.mechanisms)
            tests = [[x, *(at.get((*t,), t) for t in ts)] for c in cases for x, *ts in c["tests"]]
            form |= self.form(Node("*", *[Node("defined", detail={"test": x}) for x in tests]))
            forms.append(self._reduce(form, summed - at.keys()))
        return forms

    def _c_factors(self, needed: Iterable[list[Term]]) -> Form:
        """Rule 2. A district is a c-factor only if it reads one value of each node."""
        reads: dict[str, set[Term]] = {}
        for terms in needed:
            reads.setdefault(terms[0][0], set()).update(terms)
        read = {d: set[Term]().union(*[reads[n] for n in d]) for d in self.graph.districts(reads)}
        require(all(len(dict(ts)) == len(ts) for ts in read.values()), "a district has two worlds")
        return {(self._shape("Q", d), tuple(sorted(read[d]))): 1 for d in read}

    def _sum(self, form: Form, summed: set[Term]) -> Form:
        """Sum first over what no divisor reads, since the result may cancel a divisor."""
        form, summed = self._merge_inner_sums(form, summed)
        divisors = {atom: power for atom, power in form.items() if power < 0}
        later = summed.intersection(term for _, terms in divisors for term in terms)
        if divisors.items() <= (form := self._reduce(form, summed - later)).items():
            return self._reduce(*self._merge_inner_sums(form, later))
        return self._sum(form, later)

    def _merge_inner_sums(self, form: Form, summed: set[Term]) -> tuple[Form, set[Term]]:
        factors, wider = list(form.items()), set(summed)
        for (shape, terms), power in form.items():
            for _ in range(power if shape.kind == "Sum" and summed.intersection(terms) else 0):
                names, inner = shape.detail
                wider.update(bound := [(name, next(self._fresh)) for name in names])
                slots = [*terms, *bound]
                factors += [((s, tuple([slots[i] for i in reads])), p) for (s, reads), p in inner]
                factors.append(((shape, terms), -1))
        return collected(factors), wider

    def _reduce(self, form: Form, summed: set[Term]) -> Form:
        """Rule 3, for the values that one c-factor alone reads, while it applies."""
        while True:
            readers = Counter(term for _, terms in form for term in terms if term in summed)
            factors, before, parents = list(form.items()), summed, self.graph.parents
            for (shape, terms), power in form.items():
                lone = [t for t in terms if readers[t] == power == 1 and shape.kind == "Q"]
                if gone := {t for t in lone if self.graph.is_last(t[0], shape.detail)}:
                    at, left = dict(terms), shape.detail - dict(gone).keys()
                    rest = self._c_factors([(n, at[n]) for n in (m, *parents[m])] for m in left)
                    factors += [*rest.items(), ((shape, terms), -1)]
                    summed = summed - gone
            if summed is before:
                return self._pack(form, summed)
            form = collected(factors)

    def _pack(self, form: Form, summed: set[Term]) -> Form:
        """Rule 4. Each group of factors that summed values tie together becomes one atom."""
        readers = {t: [atom for atom in form if t in atom[1]] for t in sorted(summed, key=str)}
        ties = {term: summed & {t for _, ts in readers[term] for t in ts} for term in readers}
        factors = [(atom, power) for atom, power in form.items() if summed.isdisjoint(atom[1])]
        while readers:
            tied = reachable([next(iter(readers))], ties.__getitem__)
            group = dict.fromkeys(a for term in sorted(tied, key=str) for a in readers.pop(term))
            atoms = sorted(group, key=lambda atom: (atom[0].serial, form[atom]))
            terms = dict.fromkeys([*(term for atom in atoms for term in atom[1]), *tied])
            free, bound = [t for t in terms if t not in tied], [t for t in terms if t in tied]
            slot = {term: place for place, term in enumerate(free + bound)}
            inner = tuple(((a[0], tuple(slot[t] for t in a[1])), form[a]) for a in atoms)
            factors.append(((self._shape("Sum", (tuple(t[0] for t in bound), inner)), (*free,)), 1))
        return collected(factors)

    def _divides(self, form: Value) -> bool:
        return any(p < 0 or (s.kind == "Sum" and self._divides(s.detail[1])) for (s, _), p in form)

    def is_bounded(self, node: Node) -> bool:
        """C-factors and weights are bounded. A form is at most its sum over all that it reads."""
        if self._divides((form := {} if node.kind == "P" else self.form(node)).items()):
            form = self._sum(form, {term for _, terms in form for term in terms})
        return not self._divides(form.items())

    def equal(self, formula: Node, way: Json, event: Terms, given: Terms, do: Terms) -> bool:
        """Cross-multiply a ratio of two sums with the effect. Only that divisor may be 0."""
        sides = formula.parts if formula.kind == "/" else (formula, Node("*"))
        top, bottom = ([*map(self.form, x.parts if x.kind == "+" else [x])] for x in sides)
        sums = (top, self._cases(given, do, way)), (bottom, self._cases(event | given, do, way))
        left, right = ([collected([*x.items(), *y.items()]) for x, y in product(*s)] for s in sums)
        return all(left.count(term) == right.count(term) for term in left + right)

    def safe(self, formula: Node, effect: Node, way: Json, dominating: Json = ()) -> list[Node]:
        """Conditions under which the formula is right wherever it and the effect are defined.

        Every model is a limit of positive ones, and defined sums, products and quotients are
        continuous. So is a product in which a zero hides only bounded factors. If it hides others,
        the product still tends to 0 where it is at most a multiple of a probability that is 0.
        """
        nodes = sorted(reachable([formula], lambda node: node.parts), key=lambda node: node.serial)
        inner = reachable([x.parts[1] for x in nodes[:-1] if x.kind == "/"], lambda x: x.parts)
        require(all(x.parts or x.kind == "P" or x.detail == 1 for x in inner), "a weight divides")
        require(self.equal(formula, way, *effect.detail), "a formula does not reduce to its effect")
        above, found = [node for node in map(parse, dominating) if node.kind == "P"], []
        asked = effect.free.difference(*[node.detail for node in nodes if node.kind == "Sum"])
        for node in nodes:
            if node.kind == "*" and (risky := [f for f in node.parts if not self.is_bounded(f)]):
                ways = [p.sign("=") for p in above if self.is_bounded(Node("/", node, p))]
                ways.append(Node("and", *(factor.sign(">=") for factor in risky)))
                guard = Node("implies", node.sign("="), Node("or", *ways))
                found.append(Node("forall", guard, detail=sorted(guard.free - asked)))
        return found
