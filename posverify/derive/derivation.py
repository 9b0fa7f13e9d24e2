"""Derivations as data, and the condition that one earns (Prop. 4.2).

The condition is worked out from the last step back. For each probability that a step replaces, it
holds three conditions on P(V): under which that probability, if it is defined at all, is known,
known to be zero, and known to be positive. Prop. 6.1's table carries these through sums, products
and quotients, which is how a zero factor excuses the steps in the factors beside it. A step may
take for granted that what it replaces is defined, and only the query must be shown to be.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from posverify.deadline import Deadline
from posverify.derive import rules
from posverify.derive.auto import possible
from posverify.derive.rules import Instance, names
from posverify.derive.steps import RULES, InvalidStep, Key, Step, check_step, key_of, probabilities
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut
from posverify.language import terms as t
from posverify.language.parser import parse_formula
from posverify.language.query import Query
from posverify.language.signs import Operand, both, either, row
from posverify.language.walk import fold, variables_of

FORMAT = 1
#: What a probability comes to by the last line, and the conditions for its signs.
_Resolved = tuple[t.Formula, Operand]


@dataclass(frozen=True)
class Derivation:
    """A do-calculus derivation: steps that turn a query into a formula with no `do`.

    It is only data. `derivation` checks it against a graph.

    Args:
        query: The effect, which is the first line.
        steps: Each replaces one probability of the current line.

    >>> step = {"rule": 2, "replace": "P(Y | do(X))", "by": "P(Y | X)"}
    >>> steps = Derivation.from_dict({"query": "P(Y | do(X))", "steps": [step]})
    >>> derivation(steps, "X -> Y").valid
    True
    """

    query: Query
    steps: tuple[Step, ...]

    @classmethod
    def from_dict(cls, data: object, place: str = "the derivation") -> Derivation:
        """Read `{"query": ..., "steps": [{"rule": ..., "replace": ..., "by": ...}, ...]}`."""
        table = _table(data, ("query", "steps"), ("format", "graph"), place)
        if table.get("format", FORMAT) != FORMAT:
            raise InputError(f"{place} has format {table['format']!r}; only {FORMAT} is known")
        if not isinstance(table["steps"], list | tuple):
            raise InputError(f"the steps of {place} must be a list")
        steps = [_read_step(s, f"step {n} of {place}") for n, s in enumerate(table["steps"], 1)]
        query = table["query"]
        return cls(query if isinstance(query, Query) else Query.parse(query), tuple(steps))

    def to_dict(self) -> dict[str, Any]:
        steps = [
            ({"rule": rule} if rule else {}) | {"replace": str(replace), "by": str(by)}
            for replace, by, rule in self.steps
        ]
        return {"format": FORMAT, "query": str(self.query), "steps": steps}

    def to_toml(self, graph: Graph | None = None) -> str:
        """The text of a derivation file, which names its graph if one is given."""
        import json

        def lines(table: Mapping[str, object]) -> str:
            # TOML's strings are JSON's, except that DEL must be escaped too.
            pairs = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in table.items())
            return "".join(pairs).replace("\x7f", "\\u007f")

        data = self.to_dict()
        steps = data.pop("steps") if self.steps else []
        head = lines(data | ({"graph": str(graph)} if graph else {}))
        return head + "".join(f"\n[[steps]]\n{lines(step)}" for step in steps)


def _table(
    data: object, required: tuple[str, ...], optional: tuple[str, ...], place: str
) -> Mapping[str, Any]:
    if not isinstance(data, Mapping):
        raise InputError(f"{place} must be a table with the keys {listing(required)}")
    if unknown := [key for key in data if key not in required + optional]:
        known = listing(required + optional)
        raise InputError(f"{place} has the unknown key {unknown[0]}; its keys are {known}")
    if missing := [key for key in required if key not in data]:
        raise InputError(f"{place} has no {missing[0]}")
    return data


def _read_step(data: object, place: str) -> Step:
    table = _table(data, ("replace", "by"), ("rule",), place)
    rule = str(table["rule"]).lower().removeprefix("rule").strip() if "rule" in table else None
    if rule not in (None, *RULES):
        raise InputError(f"{place} has the rule {table['rule']!r}; the rules are {listing(RULES)}")
    replace, by = (parse_formula(table[key], f'"{key}" of {place}') for key in ("replace", "by"))
    if not isinstance(replace, t.Prob):
        raise InputError(f"{place} must replace one probability, such as P(Y | do(X))")
    return Step(replace, by, rule)


class Line:
    """The probabilities in the current line of a derivation."""

    def __init__(self, query: Query) -> None:
        self.terms: dict[Key, t.Prob] = {key_of(query.formula): query.formula}

    def apply(self, step: Step) -> bool:
        """Make the replacement, or return `False` if there is nothing to replace."""
        if self.terms.pop(key_of(step.replace), None) is None:
            return False
        self.terms.update({key_of(prob): prob for prob in probabilities(step.by)})
        return True


class CheckedStep(NamedTuple):
    step: Step
    #: The use of do-calculus, or `None` for an identity of probability.
    use: Instance | None
    #: The probabilities that the step needs to be positive.
    needs: tuple[t.Prob, ...]

    @property
    def rule(self) -> str:
        return self.use.rule if self.use else "probability"

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "replace": str(self.step.replace),
            "by": str(self.step.by),
            "needs": [f"{need} > 0" for need in self.needs],
        }


def check_steps(
    graph: Graph, derivation: Derivation, deadline: Deadline | None = None
) -> tuple[tuple[CheckedStep, ...], str | None]:
    """The steps that follow, and why the next one does not, or why the last line is unfinished."""
    graph.require(derivation.query.variables, "the query")
    deadline = deadline or Deadline()
    for number, step in enumerate(derivation.steps, 1):
        deadline.check()
        graph.require(variables_of(step.replace, step.by), f"step {number}")
    line, done = Line(derivation.query), list[CheckedStep]()
    for number, step in enumerate(derivation.steps, 1):
        deadline.check()
        try:
            if not line.apply(step):
                held = listing(line.terms.values(), 6)
                raise InvalidStep(f"the line before it has no {step.replace}; it has {held}")
            use = check_step(graph, step)
        except InvalidStep as fault:
            return tuple(done), f"step {number}: {fault}"
        done.append(CheckedStep(step, use, rules.support_conditions(use) if use else ()))
    left = [prob for prob in line.terms.values() if prob.do]
    return tuple(done), f"the last line still has {listing(left, 6)}" if left else None


def conclude(
    graph: Graph, query: Query, steps: Iterable[CheckedStep], deadline: Deadline
) -> tuple[t.Formula, t.Condition]:
    """The last line, and the steps' conditions carried down to P(V), with extra symbols free."""
    known: dict[Key, _Resolved] = {}

    def resolve(node: t.Formula, parts: list[_Resolved]) -> _Resolved:
        if isinstance(node, t.Prob):
            return known.get(key_of(node)) or (node, row(node, ()))
        children = [formula for formula, _ in parts]
        if isinstance(node, t.Product):
            children = [f for part in children for f in _spread(part)]
        return node.with_children(children), row(node, [signs for _, signs in parts])

    def carried(need: t.Prob) -> t.Condition:
        if not need.do:
            return t.Comparison(need, ">")
        if key_of(need) not in known:
            return possible(graph, need.event, need.do, deadline)
        seen = t.Comparison(t.Prob(need.do + need.event), ">")
        return either([known[key_of(need)][1][">"], seen])

    for step, _, needs in reversed(list(steps)):
        deadline.check()
        granted = t.Prob(step.replace.given, do=step.replace.do)
        guards = [carried(need) for need in needs if not _same(graph, need, granted)]
        formula, signs = fold(step.by, resolve)
        known[key_of(step.replace)] = formula, {s: both([*guards, signs[s]]) for s in signs}
    formula, signs = resolve(query.formula, [])
    defined = carried(t.Prob(query.given, do=query.do)) if query.given else t.TRUE
    return formula, both([defined, signs[">="]])


def _spread(factor: t.Formula) -> tuple[t.Formula, ...]:
    """A product spreads into the one around it. Long ones stay whole, and so shared."""
    return (
        factor.factors if isinstance(factor, t.Product) and len(factor.factors) < 8 else (factor,)
    )


def _same(graph: Graph, need: t.Prob, granted: t.Prob) -> bool:
    """Whether two probabilities differ only in treatments that cannot reach their event."""
    if key_of(need) == key_of(granted):
        return True
    if not need.do or set(need.event) != set(granted.event):
        return False
    common = set(need.do).intersection(granted.do)
    reached = Cut(into=names(tuple(common))).ancestors(graph, names(need.event))
    return reached.isdisjoint(term.name for term in need.do + granted.do if term not in common)
