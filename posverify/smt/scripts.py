"""The script that a proof stands for, written out again with no search and no solver."""

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.smt.answers import Proof
from posverify.smt.first_order import FirstOrder
from posverify.smt.probability import Arithmetic, Parametric, Probability
from posverify.smt.problem import Problem
from posverify.smt.support import Support, cost


def script_of(goal: t.Condition, graph: Graph | None, proof: Proof, deadline: Deadline) -> str:
    """SMT-LIB that is unsatisfiable only if nothing on the proof's domains meets the goal."""
    by_table = proof.encoding != "arithmetic"
    problem = Problem(goal, graph, proof.domains, proof.also, by_table)
    if proof.encoding == "first-order":
        return FirstOrder(problem).script
    if missing := [name for name in problem.variables if name not in proof.domains]:
        raise InputError(f"the {proof.encoding} encoding needs a domain for {missing[0]}")
    domains = {name: proof.domains[name] for name in problem.variables}
    if cost(problem, problem.sizes(1), None) > limits.ENCODING_STEPS:
        raise InputError(f"the {proof.encoding} encoding at these sizes is past the limit of size")
    if proof.encoding == "parameters":
        if not problem.projection or problem.projection.causes:
            raise InputError("a proof by parameters needs a graph with no hidden common cause")
        return Parametric(problem, domains, 1, deadline).script
    if proof.encoding == "support" and problem.thresholds:
        raise InputError(f"the support encoding cannot express {problem.thresholds[0]}")
    kind = {"support": Support, "probability": Probability, "arithmetic": Arithmetic}
    return kind[proof.encoding](problem, domains, None, deadline).script
