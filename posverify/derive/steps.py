"""Checking one step of a derivation: a rule of do-calculus, or an identity of probability."""

from typing import NamedTuple

from posverify.derive import rules
from posverify.derive.rules import Instance, names
from posverify.graphs.graph import Graph
from posverify.graphs.separation import open_path, separated
from posverify.language import terms as t

RULES = ("1", "2", "3", "probability")
Key = tuple[frozenset[t.Term], frozenset[t.Term], frozenset[t.Term]]


class Step(NamedTuple):
    """Replace every occurrence of one probability. With no `rule`, its shape says which it is."""

    replace: t.Prob
    by: t.Formula
    rule: str | None = None


class InvalidStep(Exception):
    """The message says why a step does not follow."""


def key_of(prob: t.Prob) -> Key:
    """The same for probabilities that differ only in the order of their terms."""
    return frozenset(prob.event), frozenset(prob.given), frozenset(prob.do)


def probabilities(formula: t.Formula) -> list[t.Prob]:
    if isinstance(formula, t.Prob):
        return [formula]
    return [node for node in t.postorder(formula) if isinstance(node, t.Prob)]


def check_step(graph: Graph, step: Step) -> Instance | None:
    """The use of do-calculus that the step makes, or `None` if probability alone grants it."""
    for prob in (step.replace, *probabilities(step.by)):
        if len(names(prob.terms)) < len(prob.terms):
            raise InvalidStep(f"{prob} names a variable twice")
    use = _instance(step.replace, step.by) if isinstance(step.by, t.Prob) else None
    if use is None and not _is_probability(step.replace, step.by):
        raise InvalidStep(
            "it is not one use of one rule, nor the chain rule, a marginal or a conditional "
            "written as a quotient"
        )
    found = use.rule if use else "probability"
    if step.rule not in (None, found):
        raise InvalidStep(f"it has the form of {rule_name(found)}, not of {rule_name(step.rule)}")
    if use:
        question = (graph, names(use.y), names(use.z), names(use.w), rules.surgery(graph, use))
        if not separated(*question):
            raise InvalidStep(f"rule {found} does not apply: {open_path(*question)} is open")
    return use


def rule_name(rule: str | None) -> str:
    return "an identity of probability" if rule == "probability" else f"rule {rule}"


def _instance(left: t.Prob, right: t.Prob) -> Instance | None:
    if set(left.event) != set(right.event):
        return None
    for more, less in ((left, right), (right, left)):
        (_, seen, done), (_, other_seen, other_done) = key_of(more), key_of(less)
        if done == other_done and seen > other_seen:
            z = tuple(term for term in more.given if term not in other_seen)
            return Instance("1", left.event, less.do, z, less.given)
        if done > other_done and other_seen in (seen, seen | (done - other_done)):
            z = tuple(term for term in more.do if term not in other_done)
            return Instance("3" if seen == other_seen else "2", left.event, less.do, z, more.given)
    return None


def _is_probability(left: t.Prob, right: t.Formula) -> bool:
    """Whether the right side is defined and equal wherever the left is defined."""
    event, given, do = key_of(left)
    if any(set(prob.do) != do for prob in probabilities(right)):
        return False
    match right:
        case t.Quotient(t.Prob() as top, t.Prob() as bottom):
            return (
                set(top.given) == set(bottom.given)
                and given == {*bottom.event, *bottom.given}
                and set(top.event) == event.union(bottom.event)
            )
    summed: list[t.Term] = []
    while isinstance(right, t.Sum):
        summed += right.symbols
        right = right.body
    if len(names((*left.terms, *summed))) < len(left.terms) + len(summed):
        return False
    factors = right.factors if isinstance(right, t.Product) else (right,)
    probs = [factor for factor in factors if isinstance(factor, t.Prob)]
    known = set(given)
    for prob in sorted(probs, key=lambda prob: len(prob.given)):
        if set(prob.given) != known:
            return False
        known.update(prob.event)
    return len(probs) == len(factors) and known == given.union(event, summed)
