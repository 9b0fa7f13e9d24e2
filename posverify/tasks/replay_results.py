"""What the kernel finds in the proof of a result, or in the JSON that `check` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.kernel import Refused, language, require
from posverify.kernel.language import Question, parse
from posverify.kernel.results import AMONG, GROUPS, Check, findings
from posverify.language.counterfactual import Counterfactual, stored_query
from posverify.language.query import Query, as_domains
from posverify.models.definitions import definitions, is_faithful

if TYPE_CHECKING:
    from posverify.claims.proof import Referee
    from posverify.tasks.check_result import Check as CheckResult

_UNCOVERED = (
    "no proof covers violations, nor what a result adds to a proof: intervals, groups, modelled "
    "answers, ratios, the overlap population and remedies"
)


class Finding(NamedTuple):
    valid: bool | None
    #: Why it is not valid, or what a reader must not take to be checked.
    reason: str | None
    checked: tuple[str, ...] = ()


def in_proof(
    proof: dict[str, Any], fresh: dict[str, Any] | None, referee: Callable[[], Referee]
) -> Finding:
    """What the kernel finds, and then what it takes as given: table, definitions, implications."""
    if fresh and (unlike := _difference(proof["table"], fresh)):
        return Finding(False, unlike)
    table = "the data, counted again, give its table" if fresh else "its table was taken as given"
    last = [table] * ("table" in proof)
    implications: list[Any] = []
    found = list(findings(proof, implications))
    lines = [f"{place}: {text}" for place, valid, text in found if valid]
    if failed := [one for one in found if not one[1]]:
        place, valid, text = min(failed, key=lambda one: one[1] is None)
        if valid is None:
            place += " is not proved"
            text = f"{proof['stopped']} as the proof was written" if "stopped" in proof else text
        return Finding(valid, f"{place}: {text}", (*lines, *last))
    if not found:
        raise InputError("it holds no claim")
    is_check, entries = proof["call"] == "check", _entries(proof)
    queries = {text: Query.parse(text) for text in (proof["query"], *proof.get("arms", ()))}
    domains = as_domains(_require_shape(proof, queries))
    for query in queries.values():
        if isinstance(query, Counterfactual):
            try:
                query.require_codes_apart(domains)
            except InputError as error:
                raise Refused(str(error)) from None
    for stated in proof["definitions"]:
        require(is_faithful(stated, domains), f"the definition of {stated['text']} is not its own")
    for place, entry in entries:
        for name in filter(entry.get, AMONG):
            own = entry | {"given": entry["given"] | (entry["do"] if name == "treated" else {})}
            same = all(
                entry[name][k] == own[k] for k in ("do", "versus", "outcome", "mean", "given")
            )
            same = same and bool(entry[name].get("among")) == (name == "compliers")
            require(same, f"{place}: its part for the {name} is about another contrast")
    lines += ["each definition is the one that its text gives"] * bool(proof["definitions"])
    if implications:
        from posverify.claims.implications import implication_flaw

        for implication, script in implications:
            if flaw := implication_flaw(implication, script, proof, referee()):
                return Finding(False, flaw, tuple(lines))
        sizes = [f"{name} = {{{', '.join(own)}}}" for name, own in proof["domains"].items()]
        lines.append("cvc5 proved that implication" + f", for {listing(sizes)}" * bool(sizes))
    lines += [_UNCOVERED] * is_check
    lacking = [f"{part} of {place}" for place, e in entries for part in e.get("left out", ())]
    note = (
        f"the proof does not cover all that the result showed: it leaves out the {listing(lacking)}"
    )
    return Finding(True, note if lacking else None, (*lines, *last))


def _require_shape(proof: dict[str, Any], queries: Mapping[str, Query]) -> Any:
    """Refuse what a reader would take otherwise than the kernel. Gives the definitions' domains."""
    nodes = language.Graph(proof["graph"]).rank.keys()
    require(nodes == set(Graph.parse(proof["graph"]).nodes), "the graph has a mark of its own")
    defined = language.defined_in(proof)
    for text, query in queries.items():
        own, printed = (parse(x, defined, True).detail for x in (text, str(query)))
        require(own == printed, f"{text} must be written as {query}")
    for place, entry in _entries(proof):
        kind = bool(entry.get("versus")), bool(entry.get("mean"))
        usual = kind == ("contrasts" in place, "mean" in place) and not entry.get("among")
        require(usual, f"{place} is of another kind")
    if proof["call"] == "check":
        return proof["domains"]
    (_, entry), *others = _entries(proof)
    require(not others, "a result of identify or audit has one entry")
    for_all_sizes = proof["call"] == "audit" or not proof["domains"]
    stated = entry["condition"] or entry["verdict"] != "identified"
    require(for_all_sizes and stated, "a formula of identify needs a condition, at all sizes")
    for name, values in proof["domains"].items() if entry["verdict"] == "unsound" else ():
        require({*entry["domains"][name]} == {*values}, f"the model gives {name} other values")
    # Only a model has domains. A claim about every model must not rest on them.
    return entry["domains"] if entry["verdict"] == "unsound" and not entry["condition"] else {}


def _entries(result: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(f"{g}[{n}]", entry) for g in GROUPS for n, entry in enumerate(result.get(g) or ())]


def in_json(result: dict[str, Any], table: dict[str, Any] | None) -> Finding:
    """With no evidence, only pairs can be checked, each against its own entry's graph and query."""
    kernel = cache(lambda: _kernel_for(result, table))
    asked = cache(lambda: set(_asked(result, kernel())))
    lines, pairless = [], []
    for place, entry in _entries(result):
        try:
            _require_coherent(entry)
            if entry["verdict"] != "not identifiable":
                continue
            low, high = entry.get("attained") or (0, 0)
            if low < high and not entry["certificate"]:
                pairless.append(place)
                continue
            require(entry["certificate"], "it has no pair")
            question = Question.of(entry, kernel().defined)
            own = question.cells(result["domains"])
            require(asked().issuperset(own), "it is not a cell of the query")
            model = kernel().pair(question, entry)
            shown, tied = entry.get("shown") or "covers the rows", ""
            if table:
                model.require_fits(kernel().data, shown, ())
                tied = f", and {'cover' if shown == 'covers the rows' else 'fit'} the data"
            lines.append(f"{place}: its two models are the graph's, disagree on it{tied}")
        except Refused as fault:
            return Finding(False, f"{place}: {fault}", tuple(lines))
    unseen = "no other verdict, estimate or bound was checked"
    if not table:
        unseen = f"saw no table, so no pair was tied to the data, and {unseen}"
    if pairless:
        unseen = f"the models of {listing(pairless)} are not in this JSON; {unseen}"
    unseen += ", nor that a pair is monotone" * bool(result.get("monotone"))
    note = f"{unseen}; --proof (write_proof) writes a file that holds the evidence"
    valid = bool(lines and not pairless)
    return Finding(valid or None, note if valid else f"not checked: {note}", tuple(lines))


def _kernel_for(result: dict[str, Any], table: dict[str, Any] | None) -> Check:
    entries, domains = [entry for _, entry in _entries(result)], as_domains(result["domains"])
    # The first format named no graph but the pairs' own.
    graph = result.get("graph") or next(filter(None, (e["certificate"] for e in entries)))["graph"]
    parts = [
        (e["outcome"] or {e["mean"]: domains[e["mean"]][0]}, e["do"], e["given"]) for e in entries
    ]
    cells = [stored_query(list(part), domains) for part in parts]
    whole = {"graph": graph, "impossible": [], "definitions": definitions(cells, [], domains)}
    return Check(result | whole | ({"table": table} if table else {}))


def _asked(result: dict[str, Any], kernel: Check) -> Iterator[Question]:
    """The query's cells, and the same under each level that `versus` may have named."""
    others = {Question.of(entry, kernel.defined).versus for _, entry in _entries(result)}
    cells = Question(*parse(result["query"], kernel.defined, True).detail).cells(kernel.domains)
    levels = [level for level in others if level] if len(others) == 2 else []
    return (cell._replace(do=do) for cell in cells for do in (cell.do, *levels))


def _require_coherent(entry: dict[str, Any]) -> None:
    estimate, (low, high) = entry["estimate"], entry["bounds"]
    fits = estimate is None or (entry["verdict"] == "identified" and low == estimate == high)
    require(fits and low <= high, "its estimate, its bounds and its verdict contradict each other")


def recounted(
    proof: dict[str, Any], data: object, options: Mapping[str, Any], deadline: Deadline
) -> dict[str, Any]:
    """The table that `check` counts from these data, with the options that the proof records."""
    from posverify.models.pair import counted
    from posverify.tasks.check import check

    if proof.get("call", "check") != "check" or (proof.get("call") and "table" not in proof):
        raise InputError("data were given, but the result does not come from a table")
    call = proof.get("asked") or {"graph": proof["graph"], "query": proof["query"]}
    # A flawed column is left out only once the verdicts are found without it, which takes time.
    counts_all = proof["domains"].keys() >= {*Graph.parse(call["graph"]).nodes}
    seconds = 0 if counts_all else min(deadline.remaining, DEFAULT_TIMEOUT) / 2
    call = call | dict(options) | {"data": data, "timeout": seconds, "learner": False}
    call |= {"monotone": [str(Graph([edge])) for edge in proof.get("monotone", ())]}
    try:
        result = check(**call)
    except InputError as error:
        if "format" in proof or not {"missing", "absorbing", "bins"}.isdisjoint(options):
            raise
        how = "this JSON does not say how the table was read, as a file from --proof would"
        raise InputError(f"{how}, and the data could not be counted: {error}") from None
    assert result.table
    if "format" in proof:
        _require_same_question(proof, result)
    return counted(result.table)


def _require_same_question(proof: dict[str, Any], fresh: CheckResult) -> None:
    """Missing values are filled in for one query, and add edges. The table serves no other."""
    from posverify.tasks.check_proof import queries_of

    graphs = Graph.parse(proof["graph"]), fresh.graph
    ours, theirs = (({*g.drawn_directed}, {*map(frozenset, g.drawn_bidirected)}) for g in graphs)
    require(ours == theirs, f"the data, counted again, go with another graph: {fresh.graph}")
    stated, asked = {*map(Query.parse, (proof["query"], *proof["arms"]))}, queries_of(fresh)
    require(stated == {*asked}, f"the data were counted for another query: {asked[0]}")


def _difference(stored: dict[str, Any], fresh: dict[str, Any]) -> str | None:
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
