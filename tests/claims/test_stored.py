"""Files in version 1 of each format. They stand for users' files, so never regenerate them."""

import json
from pathlib import Path
from typing import get_args

import pytest

from posverify import derivation, prove, replay
from posverify.claims.kinds import _HOMES
from posverify.claims.proof import Obligation, has_cvc5
from posverify.smt.answers import ProofEncoding

STORED = Path(__file__).parent / "stored"


@pytest.mark.skipif(not has_cvc5(), reason="needs the extra cvc5")
def test_stored_certificates_still_replay():
    assert [entry for entry in replay(STORED).certificates if not entry.valid] == []


def test_a_stored_claim_file_still_gives_its_results():
    claims = prove(STORED / "claims.toml").claims
    assert [claim.found for claim in claims] == [claim.expected for claim in claims]


def test_a_stored_derivation_is_still_valid():
    assert derivation(STORED / "steps.toml").valid


def test_every_kind_and_encoding_has_a_sample():
    kinds = {json.loads(path.read_bytes()).get("kind") for path in STORED.rglob("*.json")}
    proofs = [Obligation.from_text(p.read_text("utf-8"), p.name) for p in STORED.rglob("*.smt2")]
    assert kinds == {*_HOMES, None}
    assert {stated.proof.encoding for stated in proofs} == set(get_args(ProofEncoding))
