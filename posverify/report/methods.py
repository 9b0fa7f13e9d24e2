"""A paragraph for a methods section. Each sentence appears only where the result makes it true."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from posverify.decide.adjusting import THIN, Adjustment
from posverify.decide.effect import Effect
from posverify.decide.violations import count_text, percent, spelled
from posverify.errors import listing
from posverify.report.answers import Answer, shows_means
from posverify.report.check import SHOWN, empty_strata
from posverify.report.formulas import arm_name, method_of
from posverify.report.page import product
from posverify.tasks.check_result import Check

_MOST_GROUPS = 4


def methods_paragraph(result: Check) -> str:
    effects = result.effects or [e for mean in result.means for e in mean.sides[0].effects]
    sentences = [*_setting(result), *_verdicts(result, effects), *_numbers(result, effects)]
    return " ".join([*sentences, "All of this assumes that the causal graph is correct."])


def _setting(result: Check) -> Iterator[str]:
    basis = "the distribution of a Bayesian network"
    if result.basis == "declared support":
        basis = "a declared set of possible values, with no data"
    elif result.table:
        people = count_text(result.table.total, "person", "people")
        basis = f"data on {people}" if result.table.counted else "a weighted table"
    yield (
        f"We assessed whether {result.query} is identified from {basis}, given the causal graph, "
        f"with {product()}, which builds on the positivity conditions of Hwang et al. (2024)."
    )
    if result.basis == "table":
        yield (
            "Variables were treated as discrete, and combinations of values that did not occur "
            "were treated as having probability zero."
        )
    if declared := next((e.violations.impossible for e in result.leading), ()):
        yield f"We declared these impossible: {'; '.join(map(spelled, declared[:8]))}" + (
            f", and {len(declared) - 8:,} more." if len(declared) > 8 else "."
        )


def _verdicts(result: Check, effects: Sequence[Effect]) -> Iterator[str]:
    """A level's cells can differ in verdict. Then its least settled cell speaks for it."""
    arms: dict[str, list[Effect]] = {}
    for effect in effects:
        arms.setdefault(arm_name(effect), []).append(effect)
    for verdict, sentence in _SENTENCES.items():
        groups: dict[str, list[str]] = {}
        for effect in result.leading:
            if effect.verdict == verdict:
                cells = arms[name := arm_name(effect)]
                if result.effects and any(cell.verdict != verdict for cell in cells):
                    name += f" (at {spelled(effect.outcome)})"
                groups.setdefault(sentence(effect, cells), []).append(name)
        for text, names in list(groups.items())[:_MOST_GROUPS]:
            yield f"Under {_and(names)}, {text}."
        if rest := sum(map(len, list(groups.values())[_MOST_GROUPS:])):
            others = count_text(rest, "other setting", "other settings")
            yield f'The verdict was also "{verdict}" at {others}.'


def _identified(effect: Effect, cells: Sequence[Effect]) -> str:
    if effect.source is None:
        return "the effect was identified from the network's conditional probabilities"
    return f"the effect was identified by {_and(sorted({_method(cell) for cell in cells}))}"


def _not_identifiable(effect: Effect, cells: Sequence[Effect]) -> str:
    text = "the effect was not identifiable: "
    if effect.violations.strata:
        text += f"{_method(effect)} lacked positivity ({empty_strata(effect)}), and "
    text += "we found two models of the graph that "
    text += f"{SHOWN[effect.shown]} and " if effect.shown else ""
    return text + "agree with each other on all that is observable, yet disagree on the effect"


_SENTENCES: dict[str, Callable[[Effect, Sequence[Effect]], str]] = {
    "identified": _identified,
    "not identifiable": _not_identifiable,
    "undefined": lambda *_: "the effect was undefined, since the given values cannot occur",
    "unknown": lambda effect, _: f"identification was left undecided ({effect.reason})",
}


def _method(effect: Effect) -> str:
    route = effect.source
    if isinstance(route, Adjustment):
        return (
            f"adjustment for {_and(route.adjust, 30)}" if route.adjust else "an unadjusted formula"
        )
    return method_of(effect)


def _numbers(result: Check, effects: Sequence[Effect]) -> Iterator[str]:
    verdicts = {effect.verdict for effect in effects}
    if any(effect.shown == "covers the rows" for effect in effects):
        yield "No model of the graph has exactly the support of this sample."
    if result.basis == "declared support":
        return
    if "identified" in verdicts and result.basis == "table":
        yield "Estimates put the observed frequencies into the formula, with no smoothing or model."
    if verdicts & {"not identifiable", "unknown"}:
        yield (
            "Where an effect was not identified we report bounds, which let every probability that "
            "the formula cannot observe take any value. They need not be the narrowest possible"
            + (", ignore sampling error, and" if result.basis == "table" else ", and")
            + " are not confidence intervals."
        )
        if shows_means(result):
            values = result.domains[result.query.outcomes[0]]
            low, high = (end(values, key=Fraction) for end in (min, max))
            yield f"Bounds on a mean assume that the outcome lies between {low} and {high}."
    thin = [v.thin.total / v.total for e in result.leading if (v := e.violations).thin]
    if any(thin):
        yield (
            f"Some strata had only 1 to {THIN - 1} people at a treatment level; for the level most "
            f"affected, they held {percent(max(thin))} of the population analysed."
        )
    answers: list[Answer] = [
        *result.effects,
        *result.contrasts,
        *result.means,
        *result.mean_contrasts,
    ]
    if intervals := [answer.interval for answer in answers if answer.interval]:
        yield (
            f"Intervals are {intervals[0].level:.0%} percentile bootstrap intervals from "
            f"{intervals[0].resamples:,} resamples of individuals (seed {intervals[0].seed}), "
            "with the formula held fixed."
        )
        if any(interval.lost for interval in intervals):
            yield "A resample that lost positivity contributed its bounds and was not discarded."


def _and(names: Sequence[str], most: int = 6) -> str:
    if len(names) == 1 or len(names) > most:
        return listing(names, most)
    return f"{', '.join(names[:-1])} and {names[-1]}"
