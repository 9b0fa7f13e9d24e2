import json
import re
from pathlib import Path

import pytest

from posverify import prove, replay
from posverify.claims.claim_file import read_claims
from posverify.deadline import Deadline
from posverify.derive import rules
from posverify.graphs.separation import Cut
from posverify.language import signs
from posverify.language.terms import Prob

ROOT = Path(__file__).resolve().parents[2]
STORED = ROOT / "proofs/paper"
WITNESSES = {"first_only", "second_only"}
ADVICE = "stale: delete proofs/paper, and run `posverify prove --output proofs/paper`"


@pytest.fixture(scope="module")
def proved(tmp_path_factory):
    return prove(output=tmp_path_factory.mktemp("proofs"))


def test_every_claim_is_as_expected(proved):
    assert [claim.name for claim in proved.claims if claim.found != claim.expected] == []
    assert proved.status == 0


def settled_parts(folder):
    """Each file, less the witnesses, which another version of a solver may choose otherwise."""
    files = {}
    for path in folder.rglob("*.*"):
        content = path.read_text()
        if path.suffix == ".json":
            content = json.loads(content)
            content["evidence"] |= dict.fromkeys(content["evidence"].keys() & WITNESSES)
        files[path.relative_to(folder).as_posix()] = content
    return files


def test_the_stored_proofs_are_fresh(proved):
    stored, fresh = settled_parts(STORED), settled_parts(proved.output)
    assert sorted(name for name in stored | fresh if stored.get(name) != fresh.get(name)) == [], (
        ADVICE
    )


def test_the_stored_proofs_replay():
    pytest.importorskip("cvc5")
    result = replay(STORED)
    assert result.reason is None
    assert len(result.certificates) == len(list(STORED.rglob("*.*")))


def test_the_docs_name_only_claims_that_exist(proved):
    cited = re.findall(r"“(.+?)”", (ROOT / "docs/paper.md").read_text(encoding="utf-8"))
    assert len(cited) > 40
    assert [
        start for start in cited if not any(c.name.startswith(start) for c in proved.claims)
    ] == []


def found(file, name):
    """Decide one claim of the paper, with whatever fault has been planted."""
    head, *claims = (ROOT / f"encodings/{file}.toml").read_text().split("[[claims]]")
    (entry,) = read_claims(head + "[[claims]]" + next(c for c in claims if f'"{name}"' in c))
    return entry.claim.decide(Deadline(60)).result, entry.expected


TABLE_FAULTS = {
    "a sum is defined": ("sum_row", ">=", lambda ts, every, some: some([ts[0][">="]])),
    "a sum is zero": ("sum_row", "=", lambda ts, every, some: some([ts[0]["="]])),
    "a sum is positive": ("sum_row", ">", lambda ts, every, some: some([ts[0][">"]])),
    "a product is defined": ("product_row", ">=", lambda fs: signs.both([f[">="] for f in fs])),
    "a product is zero": ("product_row", "=", lambda fs: fs[0]["="]),
    "a product is positive": ("product_row", ">", lambda fs: signs.either([f[">"] for f in fs])),
    "a quotient is defined": ("quotient_row", ">=", lambda a, b: signs.both([a[">="], b[">="]])),
    "a quotient is zero": ("quotient_row", "=", lambda a, b: a["="]),
    "a quotient is positive": ("quotient_row", ">", lambda a, b: a[">"]),
}


@pytest.mark.parametrize("name", TABLE_FAULTS)
def test_a_fault_in_the_table_is_caught(monkeypatch, name):
    function, sign, wrong = TABLE_FAULTS[name]
    right = getattr(signs, function)
    monkeypatch.setattr(signs, function, lambda *given: right(*given) | {sign: wrong(*given)})
    assert found("signs", f"Prop. 6.1 {name}")[0] in ("stronger", "weaker", "incomparable")


@pytest.mark.parametrize(
    ("rule", "wrong"),
    [
        ("1", lambda use: [Prob(use.w, do=use.x)]),
        ("1", lambda use: [Prob(use.z, do=use.x), Prob(use.w, do=use.x)]),
        ("2", lambda use: [Prob(use.w, do=use.x + use.z)]),
        ("2", lambda use: [Prob(use.z, do=use.x)]),
        ("3", lambda use: [Prob(use.w, do=use.x)]),
        ("3", lambda use: [Prob(use.w, do=use.x + use.z)]),
    ],
)
def test_a_weakened_support_condition_is_caught(monkeypatch, rule, wrong):
    monkeypatch.setattr(rules, "support_conditions", wrong)
    assert found("theorems", f"Lemma 4.1 rule {rule}") == ("fails", "holds")


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("backdoor", "C.1 do-calculus gives Eq. 2"),
        ("frontdoor", "Example 4.1 needs Eq. 3"),
        ("napkin", "Example 4.2 needs Eqs. 7 and 16"),
    ],
)
def test_a_needless_support_condition_is_caught(monkeypatch, file, name):
    right = rules.support_conditions
    monkeypatch.setattr(rules, "support_conditions", lambda u: (*right(u), Prob(u.y + u.z)))
    assert found(file, name) == ("stronger", "equivalent")


@pytest.mark.parametrize("rule", "123")
def test_a_wrong_separation_is_caught(monkeypatch, rule):
    monkeypatch.setattr(rules, "surgery", lambda graph, use: Cut(into={"Z"}, out_of={"Z"}))
    assert found("theorems", f"Lemma 4.1 rule {rule} needs its separation") == ("valid", "invalid")
