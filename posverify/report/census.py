"""The view of `census`."""

from posverify.report.blocks import Block, Facts, Grid, Heading, Paragraph, Verdict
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


def view(result: Census) -> list[Block]:
    summary, effects = result.summary, result.of == "effects"
    graphs = f"{summary['graphs']:,} graphs on {result.nodes} nodes"
    scope = f"All {graphs}" if result.seed is None else f"A sample of {graphs} (seed {result.seed})"
    counted = [name for name in _LABELS if effects or name not in _ONLY_FOR_EFFECTS]
    blocks: list[Block] = [
        Verdict(f"{scope}, with {summary['queries']:,} {result.of}.", result.status),
        Facts([(_LABELS[name], f"{summary[name]:,}") for name in counted]),
    ]
    if summary["relations"]:
        rows = [
            [entry["first"], entry["relation"], entry["second"], f"{entry['queries']:,}"]
            for entry in summary["relations"]
        ]
        header = ["condition of", "is", "beside that of", "queries"]
        blocks += [Heading("How the approaches relate"), Grid(header, rows)]
    if summary["gaps"]:
        rows = [
            [
                "rejects" if gap["identifiable"] else "none: a hedge",
                str(gap["cells"]),
                f"{gap['queries']:,}",
            ]
            for gap in summary["gaps"]
        ]
        blocks += [
            Heading("The smallest support found that identifies a query against its condition"),
            Grid(["condition", "cells", "queries"], rows),
        ]
    blocks.append(
        Paragraph(
            f"Only binary supports of up to {result.cells} cells were searched, so a condition "
            "with no such support is not shown to be necessary."
        )
    )
    for name, question in result.examples.items():
        facts = [*question._asdict().items(), *_details(name, result.records[question])]
        blocks += [Heading(f"A smallest case: {_LABELS[name]}"), Facts(facts)]
    return [*blocks, *map(Paragraph, result.notes)]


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
