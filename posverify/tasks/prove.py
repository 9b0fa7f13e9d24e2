"""`prove`: decide the claims in claim files, and write their certificates."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from posverify import limits
from posverify.claims.certificate import Certificate
from posverify.claims.claim import UNKNOWN, Finding
from posverify.claims.claim_file import inside, paper_files, read_claims
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, TooLarge
from posverify.files import read_text
from posverify.smt.answers import Scope
from posverify.tasks.replay import DEFAULT_TIMEOUT
from posverify.tasks.result import Result, Status


@dataclass(frozen=True)
class Decided:
    """One claim, with what was expected and what was found."""

    name: str
    expected: str
    found: str
    scope: Scope | str | None
    reason: str | None
    #: The name of its claim file, without the ending.
    file: str
    certificate: Certificate
    #: Where the certificate was written, if it was.
    path: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        parts = ("name", "expected", "found", "scope", "reason", "file")
        return {part: getattr(self, part) for part in parts} | {
            "kind": self.certificate.claim.kind,
            "about": self.certificate.about,
            "vacuous": bool(self.certificate.finding.vacuous),
            "evidence": dict(self.certificate.finding.evidence),
            "path": self.path and str(self.path),
        }


@dataclass(frozen=True)
class ProveResult(Result):
    view = "prove"

    claims: tuple[Decided, ...]
    output: Path | None = None

    @property
    def status(self) -> Status:
        odd = {claim.found for claim in self.claims if claim.found != claim.expected}
        return Status.HOLDS if not odd else Status.UNKNOWN if odd == {UNKNOWN} else Status.FAILS

    def to_dict(self) -> dict[str, Any]:
        return {"claims": [claim.to_dict() for claim in self.claims]}


def prove(
    *claim_files: Path | str,
    output: Path | str | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> ProveResult:
    """Decide the claims in claim files, and compare each with its expected result.

    Args:
        claim_files: Each is a path, a folder of them, or TOML text. With none, those that come
            with posverify are used.
        output: A folder. Each decided claim's certificate is written below it, for `replay`.
        timeout: Seconds for all the claims together. Those that remain are unknown.

    Returns:
        `claims`, each with its `name`, what was `expected`, what was `found`, and the `scope`.

    >>> text = '''
    ... format = 1
    ... [[claims]]
    ... name = "Overlap asks for less than strict positivity"
    ... first = "adj(X; Z)"
    ... second = "forall Z: P(X, Z) > 0"
    ... expect = "weaker"
    ... '''
    >>> [(claim.found, claim.scope) for claim in prove(text).claims]
    [('weaker', 'all domains')]
    """
    deadline = Deadline(timeout)
    if not isinstance(output, str | os.PathLike | None):
        raise InputError(f"output must be the Path of a folder, not {type(output).__name__}")
    files = []
    for stem, place, text in _texts(claim_files or paper_files()):
        with inside(place):
            files.append((stem, place, read_claims(text)))
    claims = []
    for stem, (_, place, entries) in zip(_file_names(f[0] for f in files), files, strict=True):
        for entry in entries:
            with inside(f"{place}: claim {entry.name!r}"):
                try:
                    deadline.check()
                    finding = entry.claim.decide(deadline)
                except (OutOfTime, TooLarge) as error:
                    finding = Finding(UNKNOWN, None, reason=str(error))
            certificate = Certificate(entry.name, entry.about, entry.claim, finding)
            found = finding.result, finding.scope, finding.reason
            claims.append(Decided(entry.name, entry.expected, *found, stem, certificate))
    if output is None:
        return ProveResult(tuple(claims))
    return ProveResult(tuple(_written(claims, Path(output))), Path(output))


def _texts(sources: Iterable[object]) -> Iterator[tuple[str, str, str]]:
    """For each claim file, a short name, its name in errors, and its text."""
    for number, source in enumerate(sources, 1):
        if isinstance(source, str) and "=" in source and not os.path.exists(source):
            yield "claims", f"claim file {number}", source
        elif isinstance(source, str | os.PathLike):
            paths = sorted(Path(source).glob("*.toml")) if os.path.isdir(source) else [Path(source)]
            if not paths:
                raise InputError(f"the folder {source} holds no .toml file")
            for path in paths:
                yield path.stem, str(path), read_text(path, limits.CLAIM_FILE_BYTES)
        else:
            raise InputError(f"a claim file must be a Path or text, not {type(source).__name__}")


def _file_names(names: Iterable[str]) -> Iterator[str]:
    """Distinct names that every file system accepts."""
    taken: set[str] = set()
    for name in names:
        stem = candidate = "-".join(re.findall("[a-z0-9]+", name.lower()))[:80] or "claim"
        while candidate in taken:
            candidate = f"{stem}-{len(taken)}" if candidate == stem else f"{candidate}-x"
        taken.add(candidate)
        yield candidate


def _written(claims: list[Decided], output: Path) -> Iterator[Decided]:
    for file in dict.fromkeys(claim.file for claim in claims):
        group = [claim for claim in claims if claim.file == file]
        try:
            (output / file).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write to {output}: {error.strerror}") from None
        for claim, name in zip(group, _file_names(claim.name for claim in group), strict=True):
            target = output / file / f"{name}.json"
            path = None if claim.found == UNKNOWN else claim.certificate.write(target)[-1]
            yield replace(claim, path=path)
