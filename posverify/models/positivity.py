"""Whether a model's observations meet a condition."""

from collections.abc import Mapping
from fractions import Fraction

from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.walk import terms_of
from posverify.models.distribution import Distribution
from posverify.models.model import Model


def meets(model: Model, condition: t.Condition, values: Mapping[str, str]) -> bool:
    """Whether the condition holds at these values, and at every value of its other free symbols."""
    if any(isinstance(node, t.Prob) and node.do for node in t.postorder(condition)):
        raise InputError("a condition speaks of the observations, so it cannot hold do(...)")
    terms = set(terms_of(condition))
    if unknown := sorted({term.name for term in terms} - model.domains.keys()):
        raise InputError(f"the condition names {unknown[0]}, which the model does not have")
    source = _one_cell(model, condition, terms, values) or model
    scope = {t.Symbol(name): value for name, value in values.items()}
    evaluator = Evaluator(source, model.deadline)
    others = settings(condition.free.difference(scope), source.domains)
    return all(evaluator.holds(condition, scope | more) for more in others)


def reads_only_support(condition: t.Node) -> bool:
    """Whether the condition's truth depends only on which cells are possible."""
    return not any(
        isinstance(node, t.Difference)
        or (isinstance(node, t.Comparison) and node.number != 0)
        or (isinstance(node, t.Prob) and node.do)
        for node in t.postorder(condition)
    )


def _one_cell(
    model: Model, condition: t.Condition, terms: set[t.Term], values: Mapping[str, str]
) -> Distribution | None:
    """If every cell is positive and the condition treats all alike, one stands for the rest."""
    at = {term.name: values.get(term.name, model.domains[term.name][0]) for term in terms}
    at |= {term.name: term.value for term in terms if isinstance(term, t.Fixed)}
    if len(at) < len(terms) or not reads_only_support(condition):
        return None
    if any(value not in model.domains[name] for name, value in at.items()):
        return None
    if not all(model.mechanisms[name].is_positive for name in at):
        return None
    return Distribution({name: (v,) for name, v in at.items()}, {(*at.values(),): Fraction(1)})
