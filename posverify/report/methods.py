"""A paragraph for a methods section. Each sentence appears only where the result makes it true."""

from collections.abc import Iterator, Sequence

from posverify.decide.effect import Effect
from posverify.decide.violations import spelled
from posverify.errors import listing
from posverify.report import positivity
from posverify.report.answers import Shown
from posverify.report.check import SHOWN, empty_strata, sample_size
from posverify.report.formulas import method_of
from posverify.report.html import product

_MOST_VERDICTS = 6


def methods_paragraph(shown: Shown) -> str:
    sentences = [*_setting(shown), *_search(shown), *_verdicts(shown), *_numbers(shown)]
    return " ".join([*sentences, "All of this assumes that the causal graph is correct."])


def _setting(shown: Shown) -> Iterator[str]:
    result = shown.whole
    basis = {
        "network": "the distribution of a Bayesian network",
        "declared support": "a declared set of possible values, with no data",
        "table": f"data on {size}" if (size := sample_size(shown)) else "an exact distribution",
    }[result.basis]
    yield (
        f"We assessed whether {result.query} is identified from {basis}, given the causal graph, "
        f"with {product()}, which builds on the positivity conditions of Hwang et al. (2024)."
    )
    if source := result.source:
        used = [name for name in result.graph.nodes if name in source.rules]
        cuts = {name: bins for name in used if (bins := source.rules[name].bins)}
        if cuts:
            at = "; ".join(
                f"{name} at {_and([*map(str, bins.cuts)], 20)}" for name, bins in cuts.items()
            )
            yield f"We cut {at}, with each bin closed on the left."
        if dropped := source.dropped(used):
            count = f"fewer than {shown.least}" if shown.is_small(dropped) else f"{dropped:,}"
            yield f"We dropped the rows with missing values ({count} rows)."
        if absorbing := getattr(source, "absorbing", None):
            yield f"After {_and(absorbing)}, later treatments did not apply."
        if source.missing == "level":
            yield "Missing values were kept as a level of their own."
        if source.weights and not (result.sampling and result.sampling.weighting == "counts"):
            yield f"Rows were weighted by {source.weights}."
        for outcome in getattr(source, "recorded", ()):
            yield f"Where {outcome} was missing, we let it take any of its values."
    for cause, effect in result.monotone:
        orders = "; ".join(" < ".join(shown.values(name)) for name in (cause, effect))
        yield f"We assumed that raising {cause} lowers {effect} in nobody ({orders})."
    if result.fit and result.fit.finding == "against the graph":
        yield "The sample breaks a constraint of the graph, by more than chance explains."
    if declared := next((e.violations.impossible for e in result.leading), ()):
        yield f"We declared these impossible: {'; '.join(map(spelled, declared[:8]))}" + (
            f", and {len(declared) - 8:,} more." if len(declared) > 8 else "."
        )


def _search(shown: Shown) -> Iterator[str]:
    searches = [search for search in shown.searches if search.depth]
    if searches:
        names = list(dict.fromkeys(name for search in searches for name in search.covariates))
        yield (
            f"We searched the groups defined by up to {min(s.depth for s in searches)} of the "
            f"covariates ({listing(names, 30)}) for any that never or hardly ever had a level that "
            "is needed, with binomial limits adjusted for the number of groups."
        )
    if found := positivity.groups(shown):
        more = f", among {len(found):,} such groups" * (len(found) > 3)
        yield f"We found that {'; '.join(map(positivity.claim, found[:3]))}{more}."
    elif searches:
        yield positivity.finding(shown)


def _verdicts(shown: Shown) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for effect in shown.result.leading:
        alike.setdefault(_verdict(effect, shown), []).append(shown.arm_name(effect))
    for text, names in list(alike.items())[:_MOST_VERDICTS]:
        yield f"Under {_and(names)}, {text}."
    if len(alike) > _MOST_VERDICTS:
        yield "The verdicts at the other settings are tabulated."


def _verdict(effect: Effect, shown: Shown) -> str:
    method = (
        f"adjustment for {_and(effect.adjustment, 30)}" if effect.adjustment else method_of(effect)
    )
    if effect.verdict == "not identifiable" and effect.shown:
        lack = f"{method} met {empty_strata(effect, shown)}, and " * bool(effect.violations.strata)
        models = f"two models of the graph {SHOWN[effect.shown]} and disagree on it"
        return f"the effect was not identifiable: {lack}{models}"
    return {
        "identified": f"the effect was identified by {method}",
        "needs a model": f"the effect called for {method}, with a model for the continuous columns",
        "undefined": "the effect was undefined, since the given values cannot occur",
    }.get(effect.verdict, "identification was left undecided")


def _numbers(shown: Shown) -> Iterator[str]:
    result, rows = shown.result, shown.rows
    if result.basis == "declared support":
        return
    if result.basis == "table" and any(row.basis == "identified" for row in rows):
        yield "Identified estimates put the observed frequencies into the formula, with no model."
    if models := shown.models:
        yield f"Modelled numbers rest on {models[0].method}."
        if any(model.open_share for model in models):
            yield "The model was not extrapolated to those whom the data say nothing of."
    if bounded := [row for row in rows if row.is_bounded]:
        sharp = all(row.is_sharp for row in bounded)
        yield f"Bounds {'are sharp, and ' * sharp}let what the data cannot show take any value" + (
            ", with the outcome within its observed range." if shown.shows_means else "."
        )
    if found := next((row.numbers.interval for row in rows if row.interval()), None):
        kind = "intervals from the influence function"
        kind += ", and go around both ends of the bounds" * bool(bounded)
        if found.resamples:
            kind = f"percentile bootstrap intervals from {found.resamples:,} resamples (seed "
            kind += f"{found.seed}), in which one that lost positivity counted with its bounds"
        yield f"Intervals are {found.level:.0%} {kind}."


def _and(names: Sequence[str], most: int = 6) -> str:
    if len(names) == 1 or len(names) > most:
        return listing(names, most)
    return f"{', '.join(names[:-1])} and {names[-1]}"
