"""Studies on public tables. Each gives the arguments of `check`, and a judge of its JSON."""

import numpy as np
import pandas as pd
from pytest import approx

from tests.estimate.simulations import confounded

STUDIES = {}
NHEFS = [
    "sex",
    "race",
    "age",
    "education",
    "smokeintensity",
    "smokeyrs",
    "exercise",
    "active",
    "wt71",
]


def study(function):
    STUDIES[function.__name__.replace("_", " ")] = function
    return function


def command_of(arguments):
    words = ["check", str(arguments["graph"]), arguments["query"], "--json"]
    for name, cuts in arguments.get("bins", {}).items():
        words += ["--bin", f"{name}={','.join(map(str, cuts))}"]
    options = arguments.keys() - {"graph", "query", "bins"}
    return words + [f"--{name}={arguments[name]}" for name in options]


def saved(frame, folder):
    frame.to_csv(path := folder / "table.csv", index=False)
    return path


def in_order(names):
    """Each is a cause of all the later ones."""
    return "; ".join(f"{a} -> {{{' '.join(names[n:])}}}" for n, a in enumerate(names[:-1], 1))


def ends(interval):
    return interval["low"], interval["high"]


def shown(answer):
    return "{:.4g} ({:.4g} to {:.4g})".format(answer["estimate"], *ends(answer["interval"]))


@study
def quitting_smoking(shared, folder):
    frame = pd.read_csv(shared / "data/tables/nhefs.csv").dropna(subset="wt82_71")

    def judge(result):
        contrast = result["mean_contrasts"][-1]
        assert (contrast["verdict"], contrast["positivity"]["groups"]) == ("needs a model", [])
        # Hernán and Robins, What If, chapter 12.
        assert contrast["modelled"]["estimate"] == approx(3.4, abs=0.3)
        assert ends(contrast["modelled"]["interval"]) == approx((2.4, 4.5), abs=0.3)
        return shown(contrast["modelled"])

    graph = confounded(NHEFS, "qsmk", "wt82_71")
    return {"graph": graph, "query": "P(wt82_71 | do(qsmk))", "data": saved(frame, folder)}, judge


@study
def shuffled_treatment(shared, folder):
    frame = pd.read_csv(shared / "data/tables/nhefs.csv").dropna(subset="wt82_71")
    frame["qsmk"] = np.random.default_rng(0).permutation(frame["qsmk"])
    bins = {"age": [35, 45, 55], "smokeintensity": [10, 20, 30], "smokeyrs": [15, 25, 35]}

    def judge(result):
        contrast = result["contrasts"][-1]
        low, high = ends(contrast["modelled"]["interval"])
        assert contrast["positivity"]["finding"] == "sparse" and low < 0 < high < low + 0.12
        return f"sparse, {shown(contrast['modelled'])}"

    asked = {"graph": confounded(NHEFS, "qsmk", "death"), "query": "P(death=1 | do(qsmk))"}
    return asked | {"data": saved(frame, folder), "bins": bins | {"wt71": [60, 70, 80]}}, judge


@study
def loss_to_follow_up(shared, folder):
    frame = pd.read_csv(shared / "data/tables/nhefs.csv")
    frame["C"] = frame["wt82_71"].isna() * 1

    def judge(result):
        assert [m["estimate"] for m in result["means"]] == approx([1.833095, 4.816113], abs=1e-6)
        return ", ".join(map(shown, result["means"]))

    graph = "{sex age} -> {qsmk C wt82_71}; qsmk -> {C wt82_71}; C -> wt82_71"
    asked = {"graph": graph, "query": "P(wt82_71 | do(qsmk, C=0))", "bins": {"age": [50]}}
    return asked | {"data": saved(frame, folder)}, judge


@study
def small_censored_table(shared, folder):
    def judge(result):
        assert [effect["estimate"] for effect in result["effects"]] == approx([0.4, 0.6])
        return "0.4, 0.6"

    asked = {"graph": "W -> {A C Y}; A -> {C Y}; C -> Y", "query": "P(Y=1 | do(A, C=1))"}
    return asked | {"data": shared / "cases/faults/censored.csv", "weights": "p"}, judge


@study
def death_and_censoring(shared, folder):
    order = ["L0", "A0", "C1", "D1", "L1", "A1", "C2", "D2"]

    def judge(result):
        (effect,) = result["effects"]
        low, high = ends(effect["interval"])
        assert effect["estimate"] == approx(0.092108, abs=1e-6) and low < 0.092 < high < 0.3
        return shown(effect)

    return {
        "graph": in_order(order) + "; U [latent]; U -> {L0 D1 L1 D2}",
        "query": "P(D2=1 | do(A0=1, A1=1, C1=0, C2=0))",
        "data": shared / "data/tables/art_two_periods.csv",
        "absorbing": "D1=1",
    }, judge


@study
def job_training(shared, folder):
    def judge(result):
        contrast = result["mean_contrasts"][-1]
        group = next(one for one in contrast["positivity"]["groups"] if not one["with_level"])
        treated = contrast["treated"]["modelled"]
        assert group["people"] > 9000
        assert contrast["modelled"]["estimate"] is None
        low, high = ends(treated["interval"])
        # The experiment gave 1,794 (Dehejia and Wahba 1999).
        assert treated["estimate"] == approx(1450, abs=300) and low < 1794 < high < low + 3300
        return f"never where {group['rule']} ({group['people']:,}); the treated {shown(treated)}"

    names = ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]
    asked = {"graph": confounded(names, "treat", "re78"), "query": "P(re78 | do(treat))"}
    return asked | {"data": shared / "data/tables/lalonde_cps.csv"}, judge


@study
def weighted_survey(shared, folder):
    def judge(result):
        contrast = result["contrasts"][-1]
        assert contrast["estimate"] == approx(0.385781, abs=1e-6)
        assert ends(contrast["interval"]) == approx((0.332, 0.439), abs=0.003)
        assert result["sampling"]["people"] == result["people"] == 2231
        return shown(contrast)

    graph = confounded(["gender", "urban"], "relig", "abortion")
    asked = {"graph": graph, "query": "P(abortion=Yes | do(relig))", "weighting": "survey"}
    return asked | {"data": shared / "data/tables/ces11.csv", "weights": "weight"}, judge


@study
def crew_and_children(shared, folder):
    def judge(result):
        (effect,) = result["effects"]
        (group,) = effect["positivity"]["groups"]
        assert (effect["verdict"], effect["positivity"]["finding"]) == ("not identifiable", "rare")
        assert (group["where"], group["people"]) == ({"age": {"in": ["child"]}}, 109)
        return f"never where {group['rule']} (109), a chance of at most {group['at_most']:.2g}"

    graph = confounded(["age", "sex"], "class", "survived")
    asked = {"graph": graph, "query": "P(survived=yes | do(class=crew))"}
    return asked | {"data": shared / "data/tables/titanic_rows.csv"}, judge


@study
def large_survey(shared, folder):
    def judge(result):
        contrast = result["contrasts"][-1]
        low, high = ends(contrast["modelled"]["interval"])
        assert contrast["interval"]["low"] < low < high < contrast["interval"]["high"] < 0
        return f"{contrast['positivity']['finding']}, {shown(contrast['modelled'])}"

    return {
        "graph": shared / "data/graphs/brfss_diabetes_pretty.dagitty",
        "query": "P(Diabetes_binary | do(PhysActivity))",
        "data": shared / "data/tables/brfss2015_diabetes_subset.csv",
    }, judge


def when_to_start(shared, settings):
    visits = range(1, len(settings) + 1)
    order = ["W1", "W2", "W3", "L1_0", "L2_0", "L3_0", "Y_0"]
    order += [f"{name}_{visit}" for visit in visits for name in ("L1", "L2", "L3", "A", "C", "Y")]
    do = ", ".join([*settings, *(f"C_{visit}=0" for visit in visits)])
    asked = {"graph": in_order(order), "query": f"P({order[-1]} | do({do}))"}
    return asked | {"data": shared / "data/tables/hiv_children_simulated.csv"}


def listed(mean):
    found = {g["rule"]: (g["with_level"], g["people"]) for g in mean["positivity"]["groups"]}
    groups = ", ".join("{} ({} of {:,})".format(rule, *counts) for rule, counts in found.items())
    return found, "{}; [{:.2f}, {:.2f}]".format(groups, *mean["modelled"]["bounds"])


@study
def never_treat(shared, folder):
    def judge(result):
        found, text = listed(result["means"][0])
        # As the sPoRT notebook of Chatton and others finds.
        assert found == {"L1_1 < 460": (6, 1288), "L1_0 < 400": (9, 1223)}
        return text

    return when_to_start(shared, [f"A_{visit}=0" for visit in range(1, 7)]), judge


@study
def start_at_a_threshold(shared, folder):
    def judge(result):
        found, text = listed(result["means"][0])
        # Between 350 and 460 the rule withholds a treatment that nearly everyone got.
        assert found["L1_1 < 460"] == (2, 213)
        return text

    started = ["", *(f"A_{visit} == 1 or " for visit in range(1, 6))]
    rules = [
        f"A_{n} := 1 if {before}L1_{n} < 350 or L2_{n} < 0.15 else 0"
        for n, before in enumerate(started, 1)
    ]
    return when_to_start(shared, rules), judge
