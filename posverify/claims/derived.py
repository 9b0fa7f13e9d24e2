"""The formulas and conditions that a claim file asks the product to derive."""

from typing import Any

from posverify.claims.claim import read_field, require_keys
from posverify.claims.structure import AnchorsClaim, DerivationClaim
from posverify.derive import rules
from posverify.derive.derivation import check_steps
from posverify.derive.methods import derived, identified
from posverify.derive.q_decomposition import c_factors
from posverify.derive.steps import InvalidStep, Step, check_step
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.parser import parse_formula
from posverify.language.query import as_query
from posverify.language.walk import variables_of
from posverify.models.fields import field_of

_PLACE = "a derived formula or condition"


def derive(recipe: dict[str, Any]) -> tuple[t.Formula, t.Condition]:
    """A formula and its condition. The recipe's graph and derivation are spelled out."""
    if "derivation" in recipe:
        require_keys(recipe, ("derivation",), _PLACE)
        return _by_derivation(DerivationClaim.from_dict(recipe, _PLACE))
    graph = read_field(recipe, "graph", _PLACE)
    if "factor" in recipe:
        require_keys(recipe, ("graph", "order", "factor", "case"), _PLACE)
        return _c_factor(AnchorsClaim.from_dict(recipe, _PLACE), recipe.get("case", "either"))
    if "replace" in recipe:
        require_keys(recipe, ("graph", "replace", "by"), _PLACE)
        return _by_rule(graph, *(parse_formula(recipe.get(key), key) for key in ("replace", "by")))
    require_keys(recipe, ("graph", "query", "method", "order"), _PLACE)
    query = as_query(recipe.get("query"), graph, counterfactual=True)
    found = identified(
        graph, query, field_of(recipe, "method", str, _PLACE, "auto"), recipe.get("order")
    )
    return found.formula, found.condition


def _by_derivation(claim: DerivationClaim) -> tuple[t.Formula, t.Condition]:
    steps, fault = check_steps(claim.graph, claim.derivation)
    if fault:
        raise InputError(f"the derivation is invalid, so it has no condition: {fault}")
    found = derived(claim.graph, claim.derivation, steps)
    return found.formula, found.condition


def _c_factor(asked: AnchorsClaim, case: object) -> tuple[t.Formula, t.Condition]:
    factor = next(f for f in c_factors(asked.graph, asked.order) if asked.factor in f.district)
    conditions = factor.cases()
    if not isinstance(case, str) or case not in conditions:
        raise InputError(f"the case must be one of {listing(conditions)}, not {case!r}")
    return factor.formula, conditions[case]


def _by_rule(graph: Graph, replace: t.Formula, by: t.Formula) -> tuple[t.Formula, t.Condition]:
    """The right side of one step, and what Lemma 4.1 needs for it."""
    graph.require(variables_of(replace, by), "the step")
    try:
        use = check_step(graph, Step(replace, by)) if isinstance(replace, t.Prob) else None
    except InvalidStep as fault:
        raise InputError(f"the step is invalid: {fault}") from None
    if use is None:
        raise InputError("the step must be one use of a rule of do-calculus")
    return by, t.all_of(t.Comparison(need, ">") for need in rules.support_conditions(use))
