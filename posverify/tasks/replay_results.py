"""What the kernel finds in the proof of a result, or in the JSON that `check` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.kernel import Refused, require
from posverify.kernel.language import Node
from posverify.kernel.results import GROUPS, Check, findings
from posverify.language.query import as_domains

if TYPE_CHECKING:
    from collections.abc import Callable

    from posverify.claims.proof import Referee

#: Parts of an entry that rest on sampling or on a fitted model, or that are other questions.
_BESIDE = ("interval", "positivity", "modelled", "ratio", "odds_ratio", "treated", "overlap")


class Finding(NamedTuple):
    valid: bool | None
    #: Why it is not valid, or what a reader must not take to be checked.
    reason: str | None
    checked: tuple[str, ...] = ()


def in_proof(proof: dict[str, Any], referee: Callable[[], Referee]) -> Finding:
    implications: list[Node] = []
    found = list(findings(proof, implications))
    lines = [f"{place}: {text}" for place, valid, text in found if valid]
    if failed := [one for one in found if not one[1]]:
        place, valid, text = min(failed, key=lambda one: one[1] is None)
        return Finding(valid, f"{place}{' is not proved' * (valid is None)}: {text}", tuple(lines))
    if not found:
        raise InputError("it holds no claim")
    if implications:
        from posverify.claims.implications import implication_flaw

        graph, domains = Graph.parse(proof["graph"]), as_domains(proof["domains"])
        stored = [*proof["implications"], *[None] * len(implications)]
        for implication, script in zip(implications, stored, strict=False):
            if flaw := implication_flaw(implication, script, graph, domains, referee()):
                return Finding(False, flaw, tuple(lines))
        lines.append("cvc5 proved that implication")
    entries = [entry for group in GROUPS for entry in proof.get(group, ())]
    bare = {k for e in entries for k in _BESIDE if e.get(k) and "dual" not in e[k]}
    if beside := [key for key in _BESIDE if key in bare]:
        lines.append(f"no proof covers: {listing(beside)}")
    return Finding(True, None, tuple(lines))


def in_json(result: dict[str, Any], table: dict[str, Any] | None) -> Finding:
    """With no evidence, only pairs can be checked, each against its own entry's graph and query."""
    entries = {f"{g}[{n}]": e for g in GROUPS for n, e in enumerate(result.get(g) or ())}
    pairs = [entry["certificate"] for entry in entries.values() if entry["certificate"]]
    # The first format named no graph but the pairs' own.
    graph = result.get("graph") or (pairs and pairs[0]["graph"])
    kernel = cache(lambda: Check(result | {"graph": graph} | ({"table": table} if table else {})))
    lines = []
    for place, entry in entries.items():
        try:
            _require_coherent(entry)
            if entry["verdict"] == "not identifiable":
                kernel().in_query(entry)
                model = kernel().pair(entry)[0]
                if table:
                    model.require_fits(kernel().data, entry.get("shown") or "covers the rows", ())
                lines.append(f"{place}: its two models fit the graph and disagree on it")
        except Refused as fault:
            return Finding(False, f"{place}: {fault}", tuple(lines))
    unseen = "no estimate or bound was checked"
    if not table:
        unseen = f"saw no table, so no pair was tied to the data, and {unseen}"
    note = f"{unseen}; --proof (write_proof) writes a file that holds the evidence"
    return Finding(True if lines else None, note if lines else f"not checked: {note}", tuple(lines))


def _require_coherent(entry: dict[str, Any]) -> None:
    estimate, (low, high) = entry["estimate"], entry["bounds"]
    fits = estimate is None or (entry["verdict"] == "identified" and low == estimate == high)
    require(fits and low <= high, "its estimate, its bounds and its verdict contradict each other")


def recounted(proof: dict[str, Any], data: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """The table that `check` counts from these data, with the options that the proof records."""
    from posverify.models.pair import counted
    from posverify.tasks.check import check

    if proof.get("call", "check") != "check" or (proof.get("call") and "table" not in proof):
        raise InputError("data were given, but the result does not come from a table")
    call = proof.get("asked") or {"graph": proof["graph"], "query": proof["query"]}
    call = call | dict(options) | {"data": data, "timeout": 0, "learner": False}
    table = check(**call).table
    assert table
    return counted(table)


def difference(stored: dict[str, Any], fresh: dict[str, Any]) -> str | None:
    """How two counts of one table differ. Weights that are not people may differ in scale."""
    names = sorted(stored["columns"])
    if missing := set(names).difference(fresh["columns"]):
        return f"the data give no count for {listing(sorted(missing))}"

    def cells(table: dict[str, Any]) -> Counter[tuple[str, ...]]:
        places, found = [table["columns"].index(name) for name in names], Counter[Any]()
        for row, count in zip(table["rows"], table["counts"], strict=True):
            found[tuple([row[place] for place in places])] += count
        return found

    ours, theirs = cells(stored), cells(fresh)
    scale = 1 if fresh["people"] else Fraction(ours.total(), theirs.total())
    for cell in sorted(ours.keys() | theirs.keys()):
        if ours[cell] != theirs[cell] * scale:
            at = ", ".join(map("=".join, zip(names, cell, strict=True)))
            return f"the data count {theirs[cell]:,} at {at}, and the proof {ours[cell]:,}"
    return None
