"""The view of `census`."""

from posverify.report.blocks import Blocks, Facts, Grid, Heading, Verdict
from posverify.survey.worker import Record
from posverify.tasks.census import Census

_LABELS = {
    "identifiable": "identifiable under strict positivity",
    "hedged": "with a hedge",
    "approaches_differ": "the approaches differ",
    "order_matters": "the order matters",
    "not_necessary": "the condition is not necessary",
    "bounded_scope": "a relation is proved only at some sizes",
    "unknown": "partly or wholly unknown",
}
_ONLY_FOR_EFFECTS = ("identifiable", "hedged", "approaches_differ")


def census(result: Census) -> Blocks:
    summary, effects = result.summary, result.of == "effects"
    graphs = f"{summary['graphs']:,} graphs on {result.nodes} nodes"
    scope = f"All {graphs}" if result.seed is None else f"A sample of {graphs} (seed {result.seed})"
    counted = [name for name in _LABELS if effects or name not in _ONLY_FOR_EFFECTS]
    yield Verdict(f"{scope}, with {summary['queries']:,} {result.of}.")
    yield Facts(*((_LABELS[name], f"{summary[name]:,}") for name in counted))
    if relations := summary["relations"]:
        rows = [[r["first"], r["relation"], r["second"], f"{r['queries']:,}"] for r in relations]
        yield Heading("How the approaches relate")
        yield Grid(["condition of", "is", "beside that of", "queries"], rows)
    if gaps := summary["gaps"]:
        kinds = {True: "rejects", False: "none: a hedge"}
        rows = [[kinds[g["identifiable"]], str(g["cells"]), f"{g['queries']:,}"] for g in gaps]
        yield Heading("The smallest support found that identifies a query against its condition")
        yield Grid(["condition", "cells", "queries"], rows)
    yield (
        f"Only binary supports of up to {result.cells} cells were searched, so a condition "
        "with no such support is not shown to be necessary."
    )
    for name, question in result.examples.items():
        yield Heading(f"A smallest case: {_LABELS[name]}")
        yield Facts(*question._asdict().items(), *_details(name, result.records[question]))
    yield from result.notes


def _details(name: str, record: Record) -> list[tuple[str, str]]:
    if name == "approaches_differ":
        return list(record.get("conditions", {}).items())
    if name == "order_matters":
        return [("order", ", ".join(order)) for order in record["order"].get("orders", ())]
    if name == "unknown":
        return [("reason", reason) for reason in record["unknown"]]
    gap = record["gap"]
    support = f"{''.join(gap['variables'])} in {{{', '.join(gap['support'])}}}"
    return [("support", support), ("there", f"{gap['cell']} = {gap['formula']}")]
