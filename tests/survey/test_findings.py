"""The statements of docs/findings.md, as far as graphs on three nodes bear them out."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posverify import census, check, prove, replay
from posverify.claims.on_models import ZeroClaim
from posverify.deadline import Deadline
from posverify.strategies import counts, graphs, models, queries
from tests.properties import oracle

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "proofs" / "census"
PAGE = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")


def test_the_certificates_are_current_and_the_page_names_each(tmp_path):
    result = prove(FOLDER / "findings.toml", output=tmp_path)
    assert [claim.found for claim in result.claims] == [claim.expected for claim in result.claims]
    fresh = sorted(path.name for path in (tmp_path / "findings").glob("*.json"))
    assert fresh == sorted(path.name for path in (FOLDER / "findings").glob("*.json"))
    for claim in result.claims:
        stored = FOLDER / "findings" / claim.path.name
        assert f"../proofs/census/findings/{stored.name}" in PAGE
        kept, made = (json.loads(path.read_text()) for path in (stored, claim.path))
        assert all(kept[key] == made[key] for key in ("claim", "result", "scope"))


def test_the_certificates_replay():
    pytest.importorskip("cvc5")
    assert replay(FOLDER).reason is None


def column_of(nodes, of):
    """The figures that the page's table gives for one census, by the label of their row."""
    table = PAGE.partition(f"## Counts of {of}")[2].partition("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("| ")]
    place = rows[0].index(str(nodes))
    return {row[0]: int(row[place].replace(",", "")) for row in rows[1:]}


LABELS = {
    "graphs": "graphs",
    "queries": "queries",
    "identifiable under strict positivity": "identifiable",
    "the approaches differ": "approaches_differ",
    "the order matters": "order_matters",
    "the condition is not necessary": "not_necessary",
    "a relation is proved only at some sizes": "bounded_scope",
    "unknown": "unknown",
}


@pytest.mark.parametrize("nodes", [2, 3])
@pytest.mark.parametrize("of", ["effects", "c-factors"])
def test_the_counts_on_the_page(nodes, of):
    result, stated = census(nodes, of=of, workers=1), column_of(nodes, of)
    assert len(stated) >= 6 and stated == {row: result.summary[LABELS[row]] for row in stated}
    for entry in result.summary["relations"]:
        assert entry["relation"] == "equivalent" or "do-calculus" in entry.values()
    for trait, question in result.examples.items():
        assert f"`{question.graph}`" in PAGE, trait


@given(graphs(max_nodes=4), st.data())
def test_a_proved_zero_is_zero_and_has_no_pair(graph, data):
    model = data.draw(models(graph, max_values=2))
    cell = data.draw(queries(graph, domains=model.domains))
    proved = ZeroClaim(graph, cell, model).decide(Deadline()).result == "proved"
    if proved:
        assert oracle.World.of(model).effect(**cell.to_dict()) == 0
        (effect,) = check(graph, cell, counts(model), weights="count").to_dict()["effects"]
        assert (effect["verdict"], effect["estimate"]) == ("identified", 0)
