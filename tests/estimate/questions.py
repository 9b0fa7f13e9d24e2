"""Rules and other counterfactual questions on continuous covariates, with their true answers.

The truth comes from running the mechanisms with the assignments replaced.
"""

from dataclasses import dataclass

import numpy as np

from tests.estimate.simulations import expit

#: K moves everything. A is a dose, B a later treatment, and L lies between them.
MEDIATED = "K -> {A L B Y}; A -> {L B Y}; L -> {B Y}; B -> Y"
CONFOUNDED = MEDIATED + "; L <-> Y"


@dataclass(frozen=True)
class Question:
    query: str
    #: Each of these takes the values so far, natural ones included, and a random number.
    first: object = lambda v, u: v["A"]
    second: object = lambda v, u: v["B"]
    among: object = lambda v: np.ones(len(v["K"]), dtype=bool)
    #: The dose to which L responds, for a natural effect.
    mediated: int | None = None


QUESTIONS = {
    "threshold": Question("do(A := 2 if K < 0.3 else 0)", lambda v, u: 2 * (v["K"] < 0.3)),
    "treated": Question("do(A=0), A=2", lambda v, u: 0, among=lambda v: v["natural"] == 2),
    "lower dose": Question("do(A := max(A - 1, 0))", lambda v, u: (v["A"] - 1).clip(0)),
    "random": Question("do(A ~ {0: 0.7, 2: 0.3})", lambda v, u: 2 * (u < 0.3)),
    "range": Question("do(A=2), K > 0.2", lambda v, u: 2, among=lambda v: v["K"] > 0.2),
    "natural": Question("do(A=2, L := L[A=0])", lambda v, u: 2, mediated=0),
    "two rules": Question(
        "do(A := 1 if K >= 0 else 0, B := 1 if A == 1 or L > 2 * K else 0)",
        lambda v, u: 1 * (v["K"] >= 0),
        lambda v, u: 1 * ((v["A"] == 1) | (v["L"] > 2 * v["K"])),
    ),
    "two natural rules": Question(
        "do(A := 1 if A == 2 else A, B := 1 if L < 0.5 else B)",
        lambda v, u: v["A"].clip(0, 1),
        lambda v, u: np.where(v["L"] < 0.5, 1, v["B"]),
    ),
}


def study(name, rng, people):
    """The graph, the query, a sample, and the true mean of Y."""
    question, s = QUESTIONS[name], rng.normal(0, 0.4, 5)
    confounding = question.mediated is None

    def run(count, asked):
        k, hidden = rng.standard_normal((2, count))
        chance = 0.25 + 0.5 * expit((1 + s[0]) * k)
        v = {"K": k, "A": rng.binomial(2, chance)}
        v["natural"] = v["A"]
        v["A"] = a = asked.first(v, rng.random(count)) + np.zeros(count, dtype=int)
        v["L"] = s[1] * k + 0.4 * (a if asked.mediated is None else asked.mediated) + hidden
        v["B"] = 1 * (rng.random(count) < 0.15 + 0.7 * expit((0.7 + s[2]) * v["L"] + a / 2 - 0.5))
        v["B"] = b = asked.second(v, None)
        mean = a * (1 + k / 2) + b + (1 + s[3]) * k + v["L"] + s[4] * np.sin(v["L"]) + k * k / 4
        v["Y"] = mean + hidden * confounding + rng.standard_normal(count)
        return v

    seen, whole = run(people, Question("")), run(200_000, question)
    graph = CONFOUNDED if confounding else MEDIATED
    data = {column: seen[column] for column in "KALBY"}
    return graph, f"P(Y | {question.query})", data, whole["Y"][question.among(whole)].mean()
