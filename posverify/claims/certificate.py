"""A claim with what was found about it, as a file that can be checked again."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from posverify import limits
from posverify.claims.claim import Claim, Finding, require_keys
from posverify.claims.kinds import kind_named
from posverify.claims.proof import Obligation, Referee
from posverify.errors import InputError, whole_number
from posverify.files import as_path, read_text, write_text
from posverify.models.fields import field_of

CLAIM_FORMAT = "posverify-claim/1"


@dataclass(frozen=True)
class Certificate:
    name: str
    about: str
    claim: Claim
    finding: Finding
    #: The text of each proof, if the certificate was read and not made.
    stored: Mapping[str, str] = field(default_factory=dict)

    def proof_text(self, label: str) -> str:
        return self.stored.get(label) or self.finding.proofs[label].text(self.name)

    def to_dict(self) -> dict[str, Any]:
        """With the proofs inside."""
        return self._with(
            {label: {"smtlib": self.proof_text(label)} for label in self.finding.proofs}
        )

    def _with(self, proofs: dict[str, dict[str, str]]) -> dict[str, Any]:
        return {
            "format": CLAIM_FORMAT,
            "name": self.name,
            "about": self.about,
            "kind": self.claim.kind,
            "claim": self.claim.to_dict(),
            "result": self.finding.result,
            "scope": self.finding.scope,
            "evidence": dict(self.finding.evidence),
            "proofs": proofs,
        }

    def files(self, path: Path) -> dict[Path, str]:
        """The text of each proof's file, and last that of the JSON file at `path`."""
        places = {label: path.parent / f"{path.stem}.{label}.smt2" for label in self.finding.proofs}
        data = self._with({label: {"file": place.name} for label, place in places.items()})
        texts = {place: self.proof_text(label) for label, place in places.items()}
        return texts | {path: _compact(data)}

    def write(self, path: Path | str) -> list[Path]:
        """Write JSON to `path`, and each proof beside it as a stand-alone SMT-LIB file."""
        files = self.files(as_path(path))
        for place, text in files.items():
            write_text(place, text)
        return list(files)

    @classmethod
    def from_dict(cls, data: dict[str, Any], folder: Path | None) -> Self:
        """`folder` is where the files of its proofs lie."""
        place = "the certificate"
        if (found := field_of(data, "format", str, place)) != CLAIM_FORMAT:
            raise InputError(f"{place} has the format {found!r}, not {CLAIM_FORMAT!r}")
        kind = kind_named(field_of(data, "kind", str, place))
        stated = field_of(data, "claim", dict, place)
        claim = kind.from_dict(stated, "the claim")
        require_keys(stated, tuple(claim.to_dict()), "the claim")
        texts = {
            label: _proof_text(entry, f"the proof {label}", folder)
            for label, entry in field_of(data, "proofs", dict, place, {}).items()
        }
        finding = Finding(
            field_of(data, "result", str, place),
            _scope(field_of(data, "scope", object, place)),
            field_of(data, "evidence", dict, place, {}),
            {
                label: Obligation.from_text(text, f"the proof {label}")
                for label, text in texts.items()
            },
        )
        name, about = field_of(data, "name", str, place), field_of(data, "about", str, place, "")
        return cls(name, about, claim, finding, texts)

    def flaw(self, referee: Referee) -> str | None:
        """Why the certificate does not show its claim, or `None`. It may raise `Unchecked`."""
        if flaw := self.claim.flaw(self.finding, referee.deadline):
            return flaw
        for label, obligation in self.finding.proofs.items():
            if flaw := referee.flaw(obligation, self.proof_text(label)):
                return f"the proof {label} fails: {flaw}"
        return None


def _scope(stated: object) -> str | dict[str, int]:
    if isinstance(stated, str):
        return stated
    if not (isinstance(stated, dict) and stated):
        raise InputError("the scope must be text, or give variables their sizes")
    return {
        name: whole_number(n, f"the size of {name} in the scope", 1) for name, n in stated.items()
    }


def _proof_text(entry: object, place: str, folder: Path | None) -> str:
    if text := field_of(entry, "smtlib", str, place, ""):
        return text
    name = field_of(entry, "file", str, place)
    if Path(name).name != name or "\0" in name:
        raise InputError(f"{place} must name a file beside the certificate, not {name!r}")
    if folder is None:
        raise InputError(f"{place} is in the file {name}, so give the certificate as a Path")
    return read_text(folder / name, limits.PROOF_BYTES)


def _compact(data: dict[str, Any]) -> str:
    """Indented JSON, with each innermost list or object on one line."""
    innermost = re.compile(r"[\[{]\n(?:.*[^\[{\n]\n)+? *[\]}]")
    text = json.dumps(data, indent=1)
    return innermost.sub(lambda found: re.sub(r"(,?)\n *", r"\1 ", found[0]), text) + "\n"
