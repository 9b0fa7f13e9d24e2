"""A whole file, checked claim by claim."""

from collections.abc import Callable, Iterator
from functools import partial

from . import Json, Refused, require
from .claims import check_failure, check_formula, check_hedge
from .effects import Check
from .language import Graph, Node, parse

FORMAT = "posverify-result/1"
GROUPS = ("lemmas", "effects", "contrasts", "means", "mean_contrasts")
OPEN = ("unknown", "needs a model")
#: The errors that text or JSON of the wrong shape leads to.
DAMAGED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def findings(proof: Json, implications: list[Node]) -> Iterator[tuple[str, bool | None, str]]:
    """Each claim's place, whether it holds (`None` if it has no proof), and what was found.

    The implications between conditions that are left to cvc5 are added to the list.
    """
    require(proof["format"] == FORMAT, f"the format is not {FORMAT}")
    check: Callable[[Json], str] = partial(_claim, proof, implications)
    check = Check(proof).entry if proof["call"] == "check" else check
    for group in GROUPS:
        for place, entry in enumerate(proof.get(group, ())):
            try:
                yield f"{group}[{place}]", True, check(entry)
            except Refused as fault:
                admitted = entry.get("checked") is False and entry["verdict"] not in OPEN
                yield f"{group}[{place}]", None if admitted else False, str(fault)


def _claim(proof: Json, implications: list[Node], entry: Json) -> str:
    graph, effect = Graph(proof["graph"]), parse(proof["query"])
    if entry["verdict"] == "not identifiable":
        check_hedge(graph, effect, entry["hedge"])
    elif entry["verdict"] == "unsound":
        check_failure(graph, effect, entry)
    if entry["condition"] or entry["verdict"] in ("identified", "sound"):
        implications += (left := check_formula(graph, effect, entry))
        return f"{entry['verdict']}{', given an implication that is left to cvc5' * bool(left)}"
    return str(entry["verdict"])
