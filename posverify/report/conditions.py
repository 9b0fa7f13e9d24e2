"""The views of claims about conditions, each of which is proved or has a witness against it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from posverify.errors import listing
from posverify.language.printing import quote_value, terms_text
from posverify.language.terms import TRUE, Fixed, Symbol
from posverify.language.walk import variables_of
from posverify.report import models
from posverify.report.blocks import Blocks, Facts, Grid, Heading, Verdict, more
from posverify.report.derivations import hedge_blocks
from posverify.smt.answers import Impossible, Witness, scope_text

if TYPE_CHECKING:
    from posverify.tasks.approaches import Approaches
    from posverify.tasks.audit import Audit
    from posverify.tasks.compare import CompareResult
    from posverify.tasks.counterexample import Counterexample

_MEANINGS = {
    "equivalent": "each condition implies the other",
    "stronger": "the first condition implies the second, and not the reverse",
    "weaker": "the second condition implies the first, and not the reverse",
    "incomparable": "neither condition implies the other",
}
_AGREEMENTS = {
    True: "The four approaches give equivalent conditions for {}.",
    False: "The approaches give different conditions for {}. Each is sufficient.",
    None: "It is unknown whether the four approaches agree on {}. Each condition is sufficient.",
}
_MOST_COLUMNS = 12


def compare(result: CompareResult) -> Blocks:
    meaning = result.reason or result.vacuous or _MEANINGS[result.relation]
    named, (first, second) = set(variables_of(result.first, result.second)), result.queries
    yield Verdict(f"{result.relation}: {meaning}")
    yield Facts(
        ("first", str(first or "")),
        ("needs" if first else "first", result.first),
        ("second", str(second or "")),
        ("needs" if second else "second", result.second),
        ("scope", _scope(result, named)),
    )
    yield from (f"Note: {note}." for note in result.notes)
    for answer, one, other in (
        (result.found.first_only, "first", "second"),
        (result.found.second_only, "second", "first"),
    ):
        if isinstance(answer, Witness):
            at = _values(sorted(answer.values.items()))
            yield Heading(f"The {one} holds and the {other} fails" + (f" at {at}" if at else ""))
            yield from _witness(answer, named)
        elif isinstance(answer, Impossible) and result.relation == "unknown":
            yield f"The {one} implies the {other} ({scope_text(answer.scope)})."


def _scope(result: CompareResult, named: set[str]) -> str | None:
    if not result.scope:
        return None
    text = scope_text(result.scope)
    if not result.found.complete:
        text += " only; no proof was found for other sizes"
    elif isinstance(result.scope, dict) and named - result.scope.keys():
        text += ", and any size for the others"
    return text + (", among the graph's distributions" if result.graph else "")


def _values(values: Iterable[tuple[Symbol, str]]) -> str:
    return ", ".join(f"{terms_text([symbol])}={quote_value(value)}" for symbol, value in values)


def _witness(witness: Witness, named: set[str]) -> Blocks:
    distribution, model = witness.distribution, witness.model
    if model and len(distribution.domains) > _MOST_COLUMNS:
        distribution = model.distribution(sorted(named))
    yield models.distribution_grid(distribution)
    # A table of the possible cells hides the values that never occur, which may be the point.
    unseen = [
        Fixed(name, value)
        for name, values in distribution.domains.items()
        for seen in [distribution.marginal((name,))]
        for value in values
        if (value,) not in seen and name in named
    ]
    yield Facts(("never occurs", listing(terms_text([term]) for term in unseen)))
    if model:
        yield Heading("A model of the graph that produces it")
        yield models.equations(model, model.order[: models.MOST_EQUATIONS])
        yield more(model.order, models.MOST_EQUATIONS)


def approaches(result: Approaches) -> Blocks:
    if result.hedge:
        yield from hedge_blocks(result.query, result.hedge)
        return
    rows = [
        [first, found.name, second, scope_text(found.scope or found.reason or "")]
        for (first, second), found in result.relations.items()
    ]
    yield Verdict(_AGREEMENTS[result.agree].format(result.query))
    yield Facts(*((name, found.condition) for name, found in result.solutions.items()))
    yield Heading("Among the graph's distributions")
    yield Grid(["condition of", "is", "beside that of", "scope"], rows)


def audit(result: Audit) -> Blocks:
    scope = result.condition and result.condition_scope
    safe = (
        [("safe if", result.condition), ("scope", scope_text(result.scope or scope))]
        if scope
        else []
    )
    yield Verdict(f"{result.verdict}: {_meaning(result)}")
    yield Facts(("formula", result.formula), ("assuming", result.assumed), *safe)
    yield result.evidence
    if failure := result.failure:
        formula, effect = map(models.exact_text, (failure.formula, failure.effect))
        yield Heading(f"At {_values(failure.values.items())}")
        yield Facts(("formula", formula), ("effect", effect))
        model = failure.model
        # In a large model, the variables with inputs are the ones that tell.
        telling = {n for v, m in model.mechanisms.items() if m.inputs for n in (v, *m.inputs)}
        shown = [n for n in model.order if n in telling or len(model.order) <= models.MOST_ROWS]
        yield Heading("In this model")
        yield (facts := models.equations(model, shown[: models.MOST_EQUATIONS]))
        yield more(model.order, len(facts))


def _meaning(result: Audit) -> str:
    if result.verdict == "unknown":
        return "the formula was neither proved nor refuted"
    if result.verdict == "unsound":
        return f"the formula can fail to give {result.query}"
    if result.vacuous:
        return f"{result.vacuous}, so the claim is empty"
    where = "the condition holds" if result.assumed else "it is defined"
    return f"the formula gives {result.query} wherever {where}"


def counterexample(result: Counterexample) -> Blocks:
    yield from counterexample_summary(result)
    if pair := result.certificate:
        yield from models.shared_blocks(pair)
        yield from models.own_blocks(pair, 0)
        yield from models.own_blocks(pair, 1)
        yield from models.observed_blocks(pair)


def counterexample_summary(result: Counterexample) -> Blocks:
    given = "given", None if result.given is TRUE else result.given
    if pair := result.certificate:
        effects = " or ".join(map(models.exact_text, pair.effects))
        yield Verdict(
            f"Found: two models agree on the observations, but {pair.query} is {effects}."
        )
        yield Facts(given)
    elif result.vacuous:
        yield Verdict(f"None, but only because {result.reason}.")
        yield Facts(given)
    elif result.implied and result.scope:
        yield Verdict(f"None: {result.query} is identified wherever the given condition holds.")
        yield Facts(given, ("implies", result.implied), ("proved for", scope_text(result.scope)))
    else:
        yield Verdict("Unknown.")
        yield f"Reason: {result.reason}."
