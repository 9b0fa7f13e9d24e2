"""The first-order encoding: a sort for each variable, so `unsat` holds at every domain size.

Of a threshold it keeps only facts that are true of every distribution, so `unsat` is still a proof
there, while `sat` is not.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import permutations, product
from math import prod

from posverify import limits
from posverify.errors import TooLarge
from posverify.language import terms as t
from posverify.language.evaluate import COMPARE
from posverify.language.expressions import Bracket, meaning
from posverify.language.signs import expand
from posverify.language.walk import substitute
from posverify.smt.brackets import Brackets
from posverify.smt.normal import has_difference, marginal_of, normal_form, test_of
from posverify.smt.problem import Problem
from posverify.smt.smtlib import call, compared, joined, quantified, real, sorted_variables, word

#: A stated domain larger than this is treated as one of any size.
MOST_LISTED_VALUES = 12
_LONGEST_INLINE = 400
_MOST_RELATED = 24
_MOST_SETTINGS_TESTED = 150


class FirstOrder:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        projection = problem.projection
        mentions = sum(map(len, projection.inputs.values())) if projection else 0
        events = sum(isinstance(node, t.Prob) for node in t.postorder(problem.goal))
        if (mentions + len(problem.variables)) * events > limits.FIRST_ORDER_MENTIONS:
            raise TooLarge("the first-order encoding is past the limit of size")
        latents = projection.latents_of(projection.nodes) if projection else ()
        self.words = {name: word(name, n) for n, name in enumerate(problem.variables + latents)}
        self.sorts = {name: f"D{text}" for name, text in self.words.items()}
        self._lines = [f"(declare-sort {sort} 0)" for sort in self.sorts.values()]
        self._constants: dict[t.Term, str] = {}
        self._marginals: dict[tuple[str, ...], str] = {}
        self._values: dict[t.Formula, str] = {}
        self._texts: dict[t.Node, str] = {}
        #: Whether `sat` means that a witness exists.
        self.exact = not (problem.thresholds or problem.tested)
        self._brackets, self._numbers = Brackets(), dict[str, str]()
        self._declare_values()
        self._declare_support()
        for symbol in sorted(problem.goal.free):
            self._lines.append(f"(declare-const {self._term(symbol)} {self.sorts[symbol.name]})")
        goal = self._condition(problem.goal)
        self._order_probabilities()
        self._order_marginals()
        logic = "UFLRA" if problem.thresholds or self._numbers else "UF"
        lines = [f"(set-logic {logic})", *self._brackets.declarations, *self._lines]
        self.script = "\n".join([*lines, f"(assert {goal})", "(check-sat)", ""])

    def _term(self, term: t.Term) -> str:
        if isinstance(term, t.Fixed):
            return self._constants[term]
        return f"x{self.words[term.name]}" + (f"_{term.primes}" if term.primes else "")

    def _bound(self, symbols: Iterable[t.Symbol]) -> list[tuple[str, str]]:
        return [(self._term(symbol), self.sorts[symbol.name]) for symbol in symbols]

    def _over(self, names: Iterable[str]) -> list[tuple[str, str]]:
        return self._bound(map(t.Symbol, names))

    def _apply(self, head: str, names: Iterable[str]) -> str:
        return call(head, [self._term(t.Symbol(name)) for name in names])

    def _declare(self, head: str, names: Iterable[str], sort: str) -> None:
        self._lines.append(
            f"(declare-fun {head} ({' '.join(self.sorts[n] for n in names)}) {sort})"
        )

    def _assert(self, text: str) -> None:
        self._lines.append(f"(assert {text})")

    def _declare_values(self) -> None:
        for name in self.problem.variables:
            stated = self.problem.stated.get(name, ())
            listed = 0 < len(stated) <= MOST_LISTED_VALUES
            self.exact &= listed or not stated
            constants = []
            values = stated if listed else self.problem.constants.get(name, ())
            for number, value in enumerate(values):
                constants.append(f"c{self.words[name]}_{word(value, number)}")
                self._constants[t.Fixed(name, value)] = constants[-1]
                self._declare(constants[-1], (), self.sorts[name])
            if len(constants) > 1:
                self._assert(call("distinct", constants))
            if listed:
                cases = [f"(= {self._term(t.Symbol(name))} {c})" for c in constants]
                self._assert(quantified("forall", self._over([name]), joined("or", cases)))

    def _declare_support(self) -> None:
        names, projection = self.problem.variables, self.problem.projection
        if projection is None:
            self._lines.append("; Which cells are possible. At least one is.")
            self._declare("support", names, "Bool")
            self._assert(quantified("exists", self._over(names), self._apply("support", names)))
            return
        self._lines.append(
            "; Which values each mechanism can give. Each input allows at least one."
        )
        for name in names:
            inputs = projection.inputs[name]
            self._declare(f"can{self.words[name]}", (name, *inputs), "Bool")
            some = quantified("exists", self._over([name]), self._relation(name))
            self._assert(quantified("forall", self._over(inputs), some))

    def _relation(self, name: str) -> str:
        assert self.problem.projection
        return self._apply(f"can{self.words[name]}", (name, *self.problem.projection.inputs[name]))

    def _marginal(self, names: tuple[str, ...]) -> str:
        """The name of the predicate "these variables can take these values together"."""
        if names not in self._marginals:
            involved, projection = self.problem.variables, self.problem.projection
            body = self._apply("support", involved)
            if projection:
                involved = projection.ancestors(names)
                body = joined("and", map(self._relation, involved))
                involved += projection.latents_of(involved)
            body = quantified("exists", self._over(n for n in involved if n not in names), body)
            self._marginals[names] = head = "P_" + "_".join(self.words[name] for name in names)
            self._declare(head, names, "Bool")
            possible, bound = self._apply(head, names), self._over(names)
            self._assert(quantified("forall", bound, f"(=> {body} {possible})"))
            self._assert(
                quantified("forall", bound, f"(! (=> {possible} {body}) :pattern ({possible}))")
            )
        return self._marginals[names]

    def _order_marginals(self) -> None:
        """Part of a possible event is possible. This follows already, but it speeds up proofs."""
        for wide, narrow in permutations(list(self._marginals)[:_MOST_RELATED], 2):
            if set(wide) > set(narrow):
                one, other = (
                    self._apply(self._marginals[names], names) for names in (wide, narrow)
                )
                self._assert(quantified("forall", self._over(wide), f"(=> {one} {other})"))

    def _define(self, head: str, bound: list[tuple[str, str]], body: str) -> str:
        self._lines.append(f"(define-fun {head} ({sorted_variables(bound)}) Bool {body})")
        return call(head, [name for name, _ in bound])

    def _positive(self, event: Iterable[t.Term]) -> str:
        at: dict[str, str] = {}
        agreements = []
        for term in event:
            if at.setdefault(term.name, self._term(term)) != self._term(term):
                agreements.append(f"(= {at[term.name]} {self._term(term)})")
        names = tuple(name for name in self.problem.variables if name in at)
        return joined("and", [*agreements, call(self._marginal(names), map(at.__getitem__, names))])

    def _condition(self, root: t.Condition) -> str:
        def is_done(node: t.Node) -> bool:
            return isinstance(node, t.Formula) or node in self._texts

        nodes = list(t.postorder(root, skip=is_done))
        uses = Counter(child for node in nodes for child in node.children)
        for node in nodes:
            text = self._spell(node)
            if len(text) > _LONGEST_INLINE // uses.get(node, 1) ** 2 and not marginal_of(node):
                text = self._define(f"part{len(self._lines)}", self._bound(sorted(node.free)), text)
            self._texts[node] = text
        return self._texts[root]

    def _spell(self, node: t.Node) -> str:
        if isinstance(node, t.Truth):
            return str(node.value).lower()
        if isinstance(node, t.Comparison):
            marginal = marginal_of(node)
            if test := test_of(node):
                return self._test(test)
            return self._positive(marginal.event) if marginal else self._threshold(node)
        parts = [self._texts[child] for child in node.children]
        if isinstance(node, t.Binder):
            return quantified(type(node).__name__.lower(), self._bound(node.symbols), *parts)
        return call(type(node).__name__.lower(), parts)

    def _test(self, test: Bracket) -> str:
        """Case by case for the variables with few stated values, and in arithmetic for the rest."""
        domains = {s: self.problem.stated.get(s.name, ()) for s in test.expression.symbols}
        listed = {s: own for s, own in domains.items() if 0 < len(own) <= MOST_LISTED_VALUES}
        if prod(map(len, listed.values())) > _MOST_SETTINGS_TESTED:
            listed = {}
        cases = []
        for values in product(*listed.values()):
            at = {s: t.Fixed(s.name, value) for s, value in zip(listed, values, strict=True)}
            parts = [f"(= {self._term(s)} {self._term(fixed)})" for s, fixed in at.items()]
            rest: t.Formula = substitute(test, at)
            if isinstance(rest, Bracket) and rest.free:
                symbols = enumerate(rest.expression.symbols)
                scope = {f"_{n}": f"({self._number(s.name)} {self._term(s)})" for n, s in symbols}
                parts.append(self._brackets.truth(rest.expression.tree, scope))
            cases += [joined("and", parts)] * (rest is not t.ZERO)
        return joined("or", cases)

    def _number(self, name: str) -> str:
        """The function from a variable's values to the numbers that they stand for."""
        if name not in self._numbers:
            self._numbers[name] = head = f"number{self.words[name]}"
            self._declare(head, [name], "Real")
            constants = {x[1]: c for x, c in self._constants.items() if x.name == name}
            for value, constant in constants.items():
                self._assert(f"(= ({head} {constant}) {self._brackets.constant(str(value))})")
            values = self.problem.stated.get(name, constants)
            if len(set(map(meaning, values))) == len(values):
                # No two values stand for one number.
                self._lines.append(f"(declare-fun inverse{head} (Real) {self.sorts[name]})")
                number, own = self._apply(head, [name]), self._term(t.Symbol(name))
                fact = f"(! (= (inverse{head} {number}) {own}) :pattern ({number}))"
                self._assert(quantified("forall", self._over([name]), fact))
        return self._numbers[name]

    def _threshold(self, node: t.Comparison) -> str:
        formula = node.formula
        test = compared(node.operator, self._value(formula), real(node.number))
        if has_difference(formula):
            return f"(and {self._value(formula).replace('value', 'defined', 1)} {test})"
        zero, positive = (self._condition(normal_form(expand(formula, s))) for s in ("=", ">"))
        at_zero = [zero] if COMPARE[node.operator](0, node.number) else []
        return joined("or", [*at_zero, f"(and {positive} {test})"])

    def _value(self, formula: t.Formula) -> str:
        """An unknown function that stands for the formula's value wherever that is positive.

        With a difference in it, the value may have any sign, and may be undefined anywhere.
        """
        if formula not in self._values:
            free = sorted(formula.free)
            head = f"value{len(self._values)}"
            self._declare(head, [symbol.name for symbol in free], "Real")
            self._values[formula] = value = call(head, map(self._term, free))
            if has_difference(formula):
                self._declare(head.replace("value", "defined"), [s.name for s in free], "Bool")
            else:
                facts = [f"(> {value} 0.0)"] + [f"(<= {value} 1.0)"] * isinstance(formula, t.Prob)
                self._assert(quantified("forall", self._bound(free), joined("and", facts)))
        return self._values[formula]

    def _order_probabilities(self) -> None:
        """A probability grows as its joint event widens, and as its conditioning event narrows."""
        probabilities = [f for f in self._values if isinstance(f, t.Prob)][:_MOST_RELATED]
        for low, high in permutations(probabilities, 2):
            if set(low.terms) >= set(high.terms) and set(low.given) <= set(high.given):
                ordered = f"(<= {self._values[low]} {self._values[high]})"
                fact = f"(=> {self._positive(low.terms)} {ordered})"
                self._assert(quantified("forall", self._bound(sorted(low.free)), fact))
