"""Forged proofs: at least one for each check in the kernel, with the refusal that it must get."""

import json
from fractions import Fraction
from functools import cache

import posverify

FORGERIES = {}
QUERY, BACKDOOR, BOW = "P(Y=1 | do(X=1))", "Z -> X; Z -> Y; X -> Y", "X -> Y; X <-> Y"
IV = "Z -> X -> Y; X <-> Y"
ADJUSTED = "Sum[Z](P(Y=1 | X=1, Z) * P(Z))"
#: Counts in the order of the cells, with the last variable changing fastest.
FULL, GAP = (30, 10, 10, 30, 5, 15, 24, 16), (30, 10, 10, 30, 5, 15, 0, 0)
TRIAL = (158, 14, 0, 0, 52, 12, 23, 78)
_OPEN = {"verdict": "unknown", "estimate": None, "bounds": [0, 1], "attained": None, "sharp": False}
NETWORK = """network n {}
variable X { type discrete [2] {0, 1}; }
variable Y { type discrete [2] {0, 1}; }
probability (X) { table 1, 0; }
probability (Y | X) { (0) 0.5, 0.5; (1) 0.25, 0.75; }"""


def table(counts):
    names = "WZXY"[-len(counts).bit_length() + 1 :]
    cells = [format(number, f"0{len(names)}b") for number in range(len(counts))]
    return {name: [cell[n] for cell in cells] for n, name in enumerate(names)} | {"n": counts}


@cache
def _text(call, *arguments, **options):
    if call == "check" and arguments[2:]:
        arguments = *arguments[:2], table(arguments[2]), "n"
    return json.dumps(getattr(posverify, call)(*arguments, **options).proof())


def proof(call, *arguments, **options):
    """A fresh copy of a true proof."""
    return json.loads(_text(call, *arguments, **options))


def checked(graph=BACKDOOR, counts=FULL, query=QUERY, **options):
    return proof("check", graph, query, counts, **options)


def stating(whole, group="effects", **changes):
    whole[group][0] |= changes
    return whole


def identified(whole, value, *evidence, **changes):
    numbers = {"estimate": value, "bounds": [value, value], "attained": None, "sharp": False}
    claim = {"verdict": "identified", "formula": None, "evidence": list(evidence), **numbers}
    return stating(whole, **claim | changes)


def by_formula(text):
    return {"rule": "formula", "formula": text}


def by_terms(text, *held):
    return {"rule": "defined terms", "formula": text, "held": list(held)}


def forgery(refusal, alone=True):
    """Unless `alone` is false, only this check stands between the forgery and `valid`."""

    def register(build):
        FORGERIES[build.__name__] = build, refusal, alone
        return build

    return register


# The file, and the numbers of an entry.


@forgery("the format is not")
def a_later_format():
    return checked() | {"format": "posverify-result/2"}


@forgery("a domain is odd")
def a_value_twice():
    whole = checked()
    whole["domains"]["Y"].append("0")
    return whole


@forgery("a count is not positive")
def a_negative_count():
    whole = checked("X -> Y", (1, 1, 1, 1))
    whole["table"]["counts"][0] = -1
    return whole


@forgery("a row is strange")
def a_row_outside_the_domains():
    whole = checked("X -> Y", (1, 1, 1, 1))
    whole["table"]["rows"][0] = ["0", "7"]
    return whole


@forgery("a declared cell occurs")
def a_declared_cell_that_occurs():
    return checked() | {"impossible": [{"X": "1", "Z": "1"}]}


@forgery("is not a cell of the query")
def a_contrast_of_another_query():
    whole = checked()
    other = {"do": {"X": "0"}, "verdict": "unknown", "estimate": None, "bounds": [0, 1]}
    return whole | {"contrasts": [identified(checked(), 0, **other)["effects"][0]]}


@forgery("has no entry")
def a_dropped_effect():
    whole = checked(counts=GAP, query="P(Y=1 | do(X))")
    return whole | {"effects": whole["effects"][:1], "contrasts": []}


@forgery("is no verdict")
def a_misspelt_verdict():
    return stating(checked(counts=GAP), verdict="Identified")


@forgery("leaves the effect open")
def an_open_effect_called_identified():
    return stating(checked(counts=GAP), verdict="identified", formula=None)


@forgery("does not follow")
def another_estimate():
    return stating(checked(), estimate=0.5)


@forgery("does not follow")
def another_count():
    whole = checked()
    whole["table"]["counts"][0] += 1
    return stating(whole, bounds=[0, 1], attained=None, sharp=False)


@forgery("does not follow")
def a_number_from_a_support_alone():
    whole = proof("check", BACKDOOR, QUERY, impossible="X=0, Z=1")
    return stating(whole, estimate=0.5)


@forgery("gives only the bounds")
def narrower_bounds():
    return stating(checked(counts=GAP), bounds=[0.61, 0.8], sharp=False)


@forgery("an end is not reached")
def wider_ends():
    return stating(checked(counts=GAP), bounds=[0, 1], attained=[0, 1])


@forgery("may not be sharp")
def wide_bounds_called_sharp():
    return stating(checked(counts=GAP), bounds=[0, 1])


@forgery("the condition may be impossible")
def a_condition_that_never_occurs():
    whole = checked("X -> Y; Z", (1, 1, 1, 1, 0, 0, 0, 0), "P(Y=1 | do(X=1), Z=1)")
    return identified(whole, 0.5, by_formula("P(Y=1 | X=1)"))


@forgery("the condition may be possible")
def a_possible_condition_called_undefined():
    return stating(checked(query="P(Y=1 | do(X=1), Z=1)"), verdict="undefined", estimate=None)


@forgery("the two sides may differ")
def a_contrast_called_zero():
    whole = checked(counts=GAP, query="P(Y=1 | do(X))")
    whole["effects"] = [effect | {"evidence": []} | _OPEN for effect in whole["effects"]]
    whole["contrasts"] = whole["contrasts"][:1]
    return identified(whole, 0, {"rule": "equal sides"}, group="contrasts", treated=None)


@forgery("another kind")
def a_contrast_by_the_formula_of_one_side():
    whole = checked(query="P(Y=1 | do(X))")
    effect = whole["effects"][0]
    whole["contrasts"] = whole["contrasts"][:1]
    whole["effects"] = [e | {"evidence": []} | _OPEN for e in whole["effects"]]
    return identified(
        whole, effect["estimate"], *effect["evidence"], group="contrasts", treated=None
    )


# Formulas.


@forgery("the formula is not proved")
def another_formula_beside_the_proved_one():
    return stating(checked(), formula="P(Y=1 | X=1)")


@forgery("does not reduce to its effect")
def no_adjustment():
    return identified(checked(), 0.575, by_formula("P(Y=1 | X=1)"))


@forgery("does not reduce to its effect")
def another_edge():
    return checked() | {"graph": BACKDOOR + "; X <-> Y"}


@forgery("subtracts, or adds in a term")
def a_sum_in_place_of_a_quotient():
    """It would be read as the quotient, which is the effect."""
    whole = checked("X -> Y", (1, 1, 1, 1))
    return identified(whole, 0.75, by_formula("(P(Y=1, X=1) + P(X=1)) * 1"))


@forgery("does not reduce to its effect")
def half_the_formula():
    whole = checked()
    return identified(whole, whole["effects"][0]["estimate"] / 2, by_formula(f"0.5 * {ADJUSTED}"))


@forgery("a zero hides an unbounded factor")
def weighting_past_an_empty_stratum():
    """Its value is a lower bound, and would pass for both ends."""
    weighting = "Sum[Z](P(Y, X=1, Z) * (1 / P(X=1 | Z)))"
    return identified(checked(counts=GAP), 0.6, by_terms(weighting))


@forgery("a held condition may change")
def consistency_given_a_mediator():
    whole = checked("Z -> X; X -> Y; Z <-> X", query="P(Y=1 | do(Z=1), X=1)")
    return stating(whole, evidence=[by_terms(None, "X")], **_OPEN)


@forgery("a held condition may change")
def consistency_given_a_range_of_a_mediator():
    whole = checked("Z -> X; X -> Y; Z <-> X", query="P(Y=1 | do(Z=1), X >= 1)")
    return stating(whole, evidence=[by_terms(None, "X")], **_OPEN)


@forgery("lacks its end")
def a_formula_with_more_behind_it():
    return identified(checked(), 0.6, by_formula(ADJUSTED + ") / 2"), **_OPEN)


@forgery("only a symbol can be bound", alone=False)
def a_sum_over_one_value():
    return identified(checked(), 0.6, by_formula("Sum[Z=1](P(Y=1 | X=1, Z=1) * P(Z=1))"))


@forgery("a value is not in its domain")
def a_declared_cell_outside_the_domains():
    return checked() | {"impossible": [{"X": "7"}]}


@forgery("names a node twice", alone=False)
def an_impossible_event():
    return identified(checked("X -> Y", (1, 1, 1, 1)), 0, by_formula("P(Y=1, Y=0 | X=1)"))


# The results of identify and audit.


def formula_for(graph, query, formula):
    claim = {"verdict": "identified", "formula": formula, "condition": None, "unproved": False}
    whole = proof("identify", BOW, QUERY) | {"graph": graph, "query": query}
    return stating(whole, evidence={"given": []}, **claim)


@forgery("do not show do(")
def the_effect_as_its_own_formula():
    return formula_for(BOW, "P(Y | do(X))", "P(Y | do(X))")


def for_the_rule(old="", new=""):
    """The true proof, with one part of its formula replaced by another."""
    whole = proof("identify", BACKDOOR, "P(Y | do(X := 1 if Z < 1 else 0))")
    (entry,) = whole["effects"]
    return stating(whole, formula=entry["formula"].replace(old, new))


@forgery("does not reduce to its effect")
def a_rule_without_its_weights():
    return for_the_rule("[Z < 1]", "1")


@forgery("does not reduce to its effect")
def the_opposite_rule():
    return for_the_rule("X=1", "X=0")


@forgery("a weight divides")
def a_test_that_cancels():
    """It is 0 in place of 1 where the test fails."""
    return for_the_rule("[Z >= 1]", "[Z >= 1] * [Z < 1] * (1 / [Z < 1])")


@forgery("settles no sum")
def a_case_that_settles_the_outcome():
    whole = for_the_rule()
    for case in next(iter(whole["definitions"][0]["cases"].values())):
        case["settles"].append([["Y", 0], ["Y", "1"]])
    return stating(whole, formula=whole["effects"][0]["formula"].replace("P(Y |", "P(Y=1 |"))


@forgery("does not reduce to its effect")
def a_formula_called_identified_because_no_model_counts():
    whole = formula_for(BOW, QUERY, "P(Y=1 | X=1)") | {"implications": {"false": "unsat"}}
    return stating(whole, condition="false", evidence={"vacuous": True})


@forgery("a district has two worlds", alone=False)
def the_treated_under_confounding():
    return formula_for(BOW, "P(Y=1 | do(X=0), X=1)", "P(Y=1 | X=1)")


@forgery("no verdict that has a proof")
def a_verdict_of_another_call():
    return stating(proof("identify", BOW, QUERY), verdict="undefined")


@forgery("no proof is stored", alone=False)
def a_weaker_condition():
    return stating(proof("identify", BACKDOOR, QUERY), condition="P(X=1) > 0")


@forgery("no rooted c-forest")
def a_hedge_without_its_arc():
    return proof("identify", BOW, QUERY) | {"graph": "X -> Y"}


@forgery("does not bear on the effect")
def a_hedge_for_another_effect():
    return proof("identify", BOW, QUERY) | {"query": "P(X=1 | do(Y=1))"}


@forgery("for ordinary effects", alone=False)
def a_hedge_for_a_natural_value():
    return proof("identify", BOW, QUERY) | {"query": "P(Y=1 | do(X=1), X=1)"}


@forgery("does not meet the condition")
def a_failure_outside_the_condition():
    whole = proof("audit", BACKDOOR, QUERY, "P(Y=1 | X=1)")
    return stating(whole, assumed="false")


@forgery("does not fail on the model")
def a_sound_formula_called_unsound():
    return stating(proof("audit", BACKDOOR, QUERY, "P(Y=1 | X=1)"), formula=ADJUSTED)


# Pairs.


def mechanism(otherwise, inputs=(), **rows):
    listed = [{"when": [when[1:]], "p": p} for when, p in rows.items()]
    return {"inputs": list(inputs), "rows": listed, "otherwise": otherwise}


def untreated(unseen, seen=("1/2", "1/2")):
    """Nobody is treated, and `unseen` is the outcome's distribution if they were."""
    own = {"X": mechanism(["1", "0"]), "Y": mechanism(unseen, ["X"], _0=list(seen))}
    return {"latents": {}, "mechanisms": own}


def refuted(counts=(1, 1, 0, 0), graph="X -> Y", query=QUERY, shown="same support", **changes):
    whole = checked(graph, counts, query)
    pair = {part: whole[part] for part in ("graph", "domains")}
    pair |= {"query": {"outcome": {"Y": "1"}, "given": {}, "do": {"X": "1"}}}
    pair |= {"models": [untreated(["1", "0"]), untreated(["0", "1"])], "effects": ["0", "1"]}
    claim = _OPEN | {"verdict": "not identifiable", "evidence": [], "violations": {"cells": []}}
    return stating(whole, certificate=pair | changes, shown=shown, **claim)


def second(model, effect="1"):
    return refuted(models=[untreated(["1", "0"]), model], effects=["0", effect])


@forgery("is no exact number", alone=False)
def a_negative_chance():
    return second(untreated(["2", "-1"]), "-1")


@forgery("does not sum to 1")
def chances_that_sum_to_two():
    return second(untreated(["1", "1"]))


@forgery("strange or repeated row")
def a_row_twice():
    model = untreated(["0", "1"])
    model["mechanisms"]["Y"]["rows"].insert(0, {"when": ["0"], "p": ["1", "0"]})
    return second(model)


@forgery("has the name of a node", alone=False)
def a_latent_named_as_a_node():
    return second(untreated(["0", "1"]) | {"latents": {"X": ["1", "0"]}})


@forgery("the graph has no edge")
def a_pair_with_another_edge():
    return refuted(graph="X; Y")


@forgery("share no hidden cause")
def a_pair_with_another_arc():
    whole = checked(BOW, (3, 1, 2, 4))
    stating(whole, evidence=[], **_OPEN | {"verdict": "not identifiable"})
    whole["graph"] = whole["effects"][0]["certificate"]["graph"] = "X -> Y"
    return whole


@forgery("for another graph")
def a_pair_for_another_graph():
    whole = refuted()
    whole["effects"][0]["certificate"]["graph"] = BOW
    return whole


@forgery("the effect in model 2 is not")
def another_effect_in_a_model():
    return refuted(effects=["0", "1/2"])


@forgery("agree on the effect")
def equal_models():
    return second(untreated(["1", "0"]), "0")


@forgery("agree on it")
def the_pair_of_another_cell():
    return refuted(query="P(Y=1 | do(X=0))")


@forgery("disagree on the observations")
def models_that_differ_on_the_observations():
    return second(untreated(["0", "1"], ["1/3", "2/3"]))


@forgery("do not meet the condition")
def a_pair_outside_its_condition():
    return refuted(condition="P(X=1) > 0")


@forgery("rules out a cell of the data")
def the_pair_of_a_table_with_fewer_cells():
    return refuted((1, 1, 1, 1))


def _pair_of_a_fuller_table(**changes):
    whole = checked(BOW, (0, 0, 2, 4))
    pair = checked(BOW, (3, 1, 2, 4))["effects"][0]["certificate"]
    claim = _OPEN | {"verdict": "not identifiable", "evidence": [], "certificate": pair}
    return stating(whole, **claim | changes)


@forgery("allows a cell that the data lack")
def the_pair_of_a_table_with_more_cells():
    return _pair_of_a_fuller_table(shown="same support")


@forgery("must stay empty")
def a_pair_that_fills_a_declared_cell():
    return _pair_of_a_fuller_table(shown="covers the rows") | {"impossible": [{"X": "0"}]}


@forgery("another distribution than the table")
def the_pair_of_other_counts():
    return refuted((1, 2, 0, 0), shown="same distribution")


@forgery("lacks the network's distribution")
def the_pair_of_another_network():
    whole = stating(proof("check", NETWORK, QUERY), evidence=[], attained=None, sharp=False)
    whole["network"]["mechanisms"]["X"] = mechanism(["1/2", "1/2"])
    return whole


@forgery("runs in two worlds", alone=False)
def a_random_mechanism_in_two_worlds():
    counts, query = (1, 1, 0, 0) * 4, "P(Y=1 | do(W=1, X := X[W=0]))"
    whole = checked("W -> Z -> X -> Y; Z -> Y", counts, query)
    chain = {"W": mechanism(["1/2", "1/2"]), "Z": mechanism(["1/2", "1/2"], ["W"])}
    chain |= {"X": mechanism(["1", "0"], ["Z"]), "Y": mechanism(["1/2", "1/2"], ["X", "Z"])}
    pair = {part: whole[part] for part in ("graph", "domains")} | {"query": whole["effects"][0]}
    pair |= {"models": [{"latents": {}, "mechanisms": chain}] * 2, "effects": ["0", "1"]}
    claim = _OPEN | {"verdict": "not identifiable", "evidence": [], "shown": "same support"}
    return stating(whole, certificate=json.loads(json.dumps(pair)), **claim)


@forgery("no two models disagree")
def a_refutation_with_no_models():
    return stating(checked(), verdict="not identifiable", estimate=None)


# Derivations, cell by cell. In the bow, Q[Y] is the effect, and no table with all cells gives it.

AT = {"X": "1", "Y": "1"}


def step(rule, members, name, cell, shows="value", at=AT, **more):
    return {"rule": rule, "members": [*members], "v": name, "at": at} | {
        "cell": [*cell],
        "shows": shows,
        **more,
    }


def derived(value, *steps, way="sum"):
    item = {"rule": "cell by cell", "steps": list(steps), "collect": [], "as": way, "at": {}}
    return identified(checked(BOW, (3, 1, 2, 4)), value, item, **_OPEN if way != "sum" else {})


SEEN = [
    step("Theorem 5.1", members, members[-1], members, at={"X": x, "Y": "1"})
    for x in "01"
    for members in ("X", "XY")
]


@forgery("rests on an unknown")
def no_steps():
    return derived(0)


@forgery("that it does not fit")
def a_conditional_for_a_confounded_node():
    return derived(4 / 6, step("Theorem 5.1", "Y", "Y", "Y"))


@forgery("sums over a node that has a child")
def a_sum_over_a_cause():
    return derived(0.5, *SEEN, step("sum", "XY", "X", "Y"))


@forgery("calls a value forced")
def a_treatment_called_forced():
    return derived(0.4, *SEEN, step("forced", "XY", "X", "Y"))


@forgery("does not fix the value", alone=False)
def an_equation_without_the_cell():
    return derived(0, step("Theorem 5.1", "X", "X", "Y"))


@forgery("does not fix the sign")
def a_zero_from_consistency():
    return derived(0, step("consistency", "XY", "X", "Y", "zero"))


def refutation(shows, kinds, lemmas=()):
    premises = [[kind, ["Y"], AT, [0]] for kind in kinds]
    return step("refutation", "Y", "Y", "Y", shows, premises=premises, lemmas=list(lemmas))


@forgery("calls a cell zero")
def a_refutation_from_a_false_zero():
    return derived(0, refutation("zero", ["positive", "zero"]))


@forgery("calls a cell positive")
def a_refutation_from_a_false_positive():
    return derived(None, refutation("positive", ["positive", "zero"]), way="positive")


@forgery("does not fix the sign")
def a_lemma_that_does_not_follow():
    return derived(0, refutation("zero", ["positive"], [[-1]]))


@forgery("may be zero")
def a_term_called_positive():
    return derived(None, way="positive")


@forgery("needs random weights")
def a_derivation_on_even_weights():
    whole = proof("check", "X -> Y", QUERY, impossible="X=0, Y=1")
    item = {"rule": "cell by cell", "collect": [], "as": "sum"}
    item["steps"] = [step("Theorem 5.1", "Y", "Y", "Y")]
    return stating(whole | {"random weights": False}, evidence=[item], formula=None)


# Dual solutions, and the models at the ends.


def trial(graph=IV, counts=TRIAL, query=QUERY, **options):
    whole = checked(graph, counts, query, **options)
    return whole, next(x for x in whole["effects"][0]["evidence"] if x["rule"] == "dual")


def response(whole, name):
    return [own for own, _ in whole["programs"]["responses"]].index(name)


@forgery("does not prove the bound")
def a_lower_limit():
    whole, dual = trial()
    dual["high"]["limit"] = "1/2"
    return whole


@forgery("does not prove the bound")
def another_multiplier():
    whole, dual = trial()
    dual["low"]["dual"][0][0] = "7"
    return whole


@forgery("does not prove the bound")
def a_bound_without_its_assumption():
    return trial(monotone="X -> Y")[0] | {"monotone": []}


@forgery("is not centred")
def a_dual_term_that_depends_on_its_event():
    whole, dual = trial()
    dual["low"]["dual"].append(["0", *[dual["low"]["dual"][0][1]] * 2])
    return whole


@forgery("does not give the data", alone=False)
def other_weights_in_a_model():
    whole, dual = trial()
    types = max(dual["high"]["model"], key=len)
    types[0][0], types[1][0] = types[1][0], types[0][0]
    return whole


@forgery("does not give the data")
def a_model_that_is_not_monotone():
    return trial()[0] | {"monotone": [["X", "Y"]]}


@forgery("a strange latent")
def one_latent_for_all():
    whole, dual = trial()
    model = dual["high"]["model"]
    first, second = (types for types in model if len(types) > 1)
    both = [[str(Fraction(p) * Fraction(q)), a + b] for p, a in first for q, b in second]
    model[:] = [both, *(types for types in model if len(types) == 1)]
    return whole


@forgery("a parent comes late", alone=False)
def a_child_first():
    whole, _ = trial()
    whole["programs"]["order"].reverse()
    return whole


def refit(chances, distance):
    whole, dual = trial()
    dual["low"]["model"] = dual["high"]["model"] = None
    z = response(whole, "Z")
    whole["programs"]["fit"] = [[chance, [[z, value]]] for value, chance in enumerate(chances)]
    return stating(whole | {"fit": {"distance": distance}}, attained=None, sharp=False)


@forgery("does not add up")
def a_fit_that_sums_to_more_than_one():
    return refit(["3/5", "3/5"], 1)


@forgery("not that near")
def a_fit_that_is_not_stated():
    return refit(["1/2", "1/2"], 0)


@forgery("ends that meet on a fit")
def a_point_from_a_fit():
    whole, _ = trial(BACKDOOR, GAP)
    z = response(whole, "Z")
    whole["programs"]["fit"] = [["1", [[z, 0]]], ["0", [[z, 1]]]]
    ends = [{"limit": limit, "dual": [], "model": None} for limit in ("-3/4", "3/4", "-1")]
    dual = {"rule": "dual", **dict(zip(("low", "high", "possible"), ends, strict=True))}
    return identified(whole | {"fit": {"distance": 1}}, 0.75, dual)


@forgery("different conditions", alone=False)
def one_dual_for_two_conditions():
    whole, dual = trial("Z -> X -> Y; Z <-> X; X <-> Y; Z <-> Y", FULL, "P(Y=1 | do(Z), X=1)")
    return stating(whole, "contrasts", evidence=[dual])


@forgery("those are no roots", alone=False)
def a_child_in_place_of_a_latent():
    whole, _ = trial()
    whole["programs"]["absorbed"] = [["Y"]]
    return whole


@forgery("a root is set", alone=False)
def a_treatment_in_place_of_a_latent():
    whole, _ = trial(BOW, (3, 1, 2, 4))
    whole["programs"]["absorbed"] = [["X"]]
    return whole


@forgery("the order lacks a node")
def a_rule_that_reads_a_node_outside_the_programs():
    whole = checked("Z; X -> Y", (8, 2, 7, 3) * 2, "P(Y=1 | do(X := Z))")
    whole["programs"] = {"order": ["X", "Y"], "absorbed": [], "responses": [], "fit": []}
    ends = {"low": "-1/2", "high": "1/2", "possible": "-1"}
    dual = {end: {"limit": limit, "dual": [], "model": None} for end, limit in ends.items()}
    return identified(whole, 0.5, {"rule": "dual", **dual})


@forgery("needs random weights", alone=False)
def a_rule_spelled_with_underscores():
    whole = proof("check", BACKDOOR, QUERY, impossible="X=0, Z=1")
    item = {"rule": "cell_by_cell", "steps": [], "collect": [], "as": "sum"}
    return stating(whole | {"random weights": False}, evidence=[item], formula=None)


@forgery("another distribution than the table")
def a_pair_of_another_table_under_a_loose_spelling():
    other = checked(counts=(1, 50, 7, 2, 90, 3, 0, 0))["effects"][0]["certificate"]
    return stating(checked(counts=GAP), certificate=other, shown="Same distribution")


# A sample may contradict its graph. That must identify nothing.

APART = "W -> X; W -> Y; X -> Y; Z"
UNEVEN = (20, 20, 30, 10, 20, 20, 10, 30, 5, 5, 0, 0, 5, 5, 0, 0)


@forgery("leaves the effect open")
def two_ranges_that_do_not_meet():
    items = [by_terms(f"Sum[W](P(Y | X=1, W, Z={z}) * P(W))") for z in "01"]
    return identified(checked(APART, UNEVEN), 2 / 3, *items)


@forgery("leaves the effect open")
def terms_that_add_up_to_more_than_one():
    more = by_terms("Sum[W](P(Y | X=1, W) * P(W)) * (P(Z=0 | W=0) / P(Z=0 | W=1))")
    counts = (20, 20, 30, 10, 10, 10, 10, 10, *UNEVEN[8:])
    return identified(checked(APART, counts), None, more, bounds=[0, 1])


@forgery("leaves the effect open")
def terms_that_add_up_to_one_by_a_misfit():
    """The ratio is 1 on every model. Here it is 2, which makes up for the undefined half."""
    doubled = by_terms("Sum[W](P(Y | X=1, W) * P(W)) * (P(Z=0 | W=0) / P(Z=0 | W=1))")
    counts = (20, 20, 10, 10, 5, 5, 5, 5, 15, 15, 0, 0, 25, 25, 0, 0)
    return identified(checked(APART, counts), 0.5, doubled)


@forgery("the condition may be impossible")
def a_condition_that_only_a_misfit_leaves_room_for():
    """The ratio is 1 on every model. Here it is less, so the other outcomes seem to leave mass."""
    graph = "Z -> X; Z -> W; X -> W; W -> Y; A -> C; B -> C"
    impossible = "Z=1, X=1", "Z=0, X=1, W=1", "A=0, B=0, C=0"
    domains = dict.fromkeys("ZXWYABC", 2)
    result = posverify.check(graph, "P(Y=1 | do(X=1), W=1)", domains=domains, impossible=impossible)
    shrunken = by_terms("Sum[Z](P(W | X=1, Z) * P(Z)) * (P(A=0 | B=0) / P(A=0 | B=1))")
    claim = {"certificate": None, "bounds": [0, 1], "given_evidence": [shrunken]}
    return identified(result.proof(), None, by_formula("P(Y=1 | W=1)"), **claim)


@forgery("leaves the effect open")
def one_end_in_each_of_two_duals():
    whole = a_point_from_a_fit()
    (dual,), no_limit = whole["effects"][0]["evidence"], {"limit": None, "model": None}
    return identified(whole, 0.75, *(dual | {end: no_limit} for end in ("low", "high")))


@forgery("does not fix the value", alone=False)
def a_slope_that_is_only_a_misfit():
    """Q[X] has one value by Theorem 5.1 and another as a sum, and Q[Y] multiplies both."""
    at, steps = {"W": "0", "Z": "0", "X": "0", "Y": "1"}, []
    for z in "01":
        steps += [step("Theorem 5.1", own, own[-1], own, at=at | {"Z": z}) for own in ("Z", "ZX")]
    steps += [step("Theorem 5.1", "X", "X", "X", at=at), step("sum", "ZXY", "Z", "Y", at=at)]
    whole = checked() | {"graph": "W -> Z; Z <-> X; Y", "domains": {n: ["0", "1"] for n in "WZXY"}}
    whole["table"] = _counted((3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3))
    item = {"rule": "cell by cell", "steps": steps, "collect": [], "as": "sum"}
    return identified(whole, 0, item)


def _counted(counts):
    *columns, _ = table(counts).values()
    return {"columns": "WZXY", "rows": list(zip(*columns, strict=True)), "counts": counts}


@forgery("gives only the bounds")
def a_mean_from_a_support_alone():
    whole = proof("check", BACKDOOR, "P(Y | do(X=1))", impossible="X=0, Z=1")
    mean = whole["effects"][0] | {"mean": "Y", "outcome": None, "evidence": [], **_OPEN}
    return whole | {"means": [mean]}


@forgery("does not give the data")
def a_network_with_its_instrument_left_out():
    whole = stating(checked(BOW, (30, 20, 10, 40)), certificate=None)
    copy = {"inputs": ["U"], "rows": [{"when": [1], "p": ["0", "1"]}], "otherwise": ["1", "0"]}
    own = {"W": copy, "X": copy, "Y": mechanism(["3/5", "2/5"], ["X"], _1=["1/5", "4/5"])}
    del whole["table"]
    whole["domains"]["W"], whole["graph"] = ["0", "1"], f"{BOW}; W <-> X"
    return whole | {"network": {"latents": {"U": ["1/2", "1/2"]}, "mechanisms": own}}


@forgery("rests on an unknown", alone=False)
def a_misfit_collected_as_if_it_were_zero():
    def value(rule, members, name, cell, **at):
        return step(rule, members, name, cell, at={node: str(x) for node, x in at.items()})

    # X=1 never occurs with W=1. Z is independent of W, but for one person.
    whole = checked("W -> {X Y}; X -> Y; Z <-> X", (10,) * 8 + (6, 5, 0, 0, 5, 4, 0, 0))
    rule = "Theorem 5.1"
    steps = [value(rule, "W", "W", "W", W=w) for w in (0, 1)]
    steps += [value(rule, "Y", "Y", "Y", W=0, X=1, Y=1)]
    steps += [value(rule, "X", "X", "X", W=0, X=x) for x in (0, 1)]
    steps += [value(rule, "ZX", "Z", "ZX", W=0, X=x, Z=1) for x in (0, 1)]
    steps += [value("sum", "ZX", "X", "Z", W=0, X=0, Z=1)]
    unknown = [["Y"], {"W": "1", "X": "1", "Y": "1"}]
    collect = value(rule, "", "Z", "", Z=1) | {"times": [unknown], "outcome": {"Y": "1"}}
    item = {"rule": "cell by cell", "steps": steps, "collect": [collect], "as": "sum"}
    return identified(whole, 0.4, item)
