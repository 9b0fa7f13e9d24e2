"""The three rules of do-calculus with their support conditions (Lemma 4.1, corrected)."""

from typing import NamedTuple

from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut
from posverify.language.terms import Prob, Term

Terms = tuple[Term, ...]


class Instance(NamedTuple):
    """One use of a rule, in the lemma's letters.

    1. P(y | do(x), z, w) = P(y | do(x), w)
    2. P(y | do(x, z), w) = P(y | do(x), z, w)
    3. P(y | do(x, z), w) = P(y | do(x), w)
    """

    rule: str
    y: Terms
    x: Terms
    z: Terms
    w: Terms


def support_conditions(use: Instance) -> tuple[Prob, ...]:
    """The probabilities that must be positive for both sides to be defined and equal."""
    if use.rule != "3":
        return (Prob(use.z + use.w, do=use.x),)
    # The paper prints only the first. Without the second, the left side can be undefined.
    return (Prob(use.w, do=use.x), Prob(use.w, do=use.x + use.z)) if use.w else ()


def surgery(graph: Graph, use: Instance) -> Cut:
    """The edges to cut, in the graph in which w must separate y from z."""
    x, z = names(use.x), names(use.z)
    if use.rule == "1":
        return Cut(into=x, out_of=x)
    if use.rule == "2":
        return Cut(into=x, out_of=x | z)
    return Cut(into=x | (z - Cut(into=x).ancestors(graph, names(use.w))), out_of=x)


def names(terms: Terms) -> set[str]:
    return {term.name for term in terms}
