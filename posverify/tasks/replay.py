"""`replay`: check stored certificates again. A pair needs only the checker, and no solver."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, TooLarge, Unchecked
from posverify.files import read_bytes, read_text
from posverify.language.terms import TRUE
from posverify.models.fields import field_of
from posverify.models.pair import Pair
from posverify.tasks.result import Result, Status

if TYPE_CHECKING:
    from posverify.claims.proof import Referee

#: For all the certificates of one call together.
DEFAULT_TIMEOUT = 300.0
MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Replayed:
    name: str
    #: What the certificate claims, in words.
    claim: str
    #: `None` if it could not be checked.
    valid: bool | None
    reason: str | None = None


@dataclass(frozen=True)
class ReplayResult(Result):
    view = "replay"

    certificates: tuple[Replayed, ...]

    @property
    def valid(self) -> bool:
        return all(entry.valid for entry in self.certificates)

    @property
    def reason(self) -> str | None:
        """What is wrong with the first certificate that fails, else with the first unchecked."""
        failed = [entry for entry in self.certificates if not entry.valid]
        if not failed:
            return None
        first = min(failed, key=lambda entry: entry.valid is None)
        return first.reason if len(self.certificates) == 1 else f"{first.name}: {first.reason}"

    @property
    def status(self) -> Status:
        if any(entry.valid is False for entry in self.certificates):
            return Status.FAILS
        return Status.HOLDS if self.valid else Status.UNKNOWN

    def to_dict(self) -> dict[str, Any]:
        entries = [asdict(entry) for entry in self.certificates]
        return {"valid": self.valid, "reason": self.reason, "certificates": entries}


def replay(*certificates: object, timeout: float | None = DEFAULT_TIMEOUT) -> ReplayResult:
    """Check certificates: pairs of models, claims, and proofs in SMT-LIB.

    Each is a path, a folder of them, JSON or SMT-LIB text, a dict or an object. A result of
    `counterexample` or `check`, or its JSON, stands for the certificates in it.
    """
    replayer = _Replayer(Deadline(timeout))
    if not certificates:
        raise InputError("give at least one certificate")
    entries = []
    for number, source in enumerate(certificates, 1):
        for name, content, folder in _contents(source, f"certificate {number}"):
            try:
                entries += list(replayer.check(name, content, folder))
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
    return ReplayResult(tuple(entries))


def _contents(source: object, name: str) -> Iterator[tuple[str, object, Path | None]]:
    """Each document's name, its JSON value or SMT-LIB text, and the folder that it lies in."""
    if isinstance(source, str) and source.lstrip("\ufeff \t\r\n")[:1] not in ("{", "[", ";", "("):
        if not os.path.exists(source):
            raise InputError(f"{name} is not JSON, SMT-LIB or a file's name: {source[:60]!r}")
        source = Path(source)
    if isinstance(source, os.PathLike):
        paths = [Path(source)]
        if os.path.isdir(source):
            found = (p for p in Path(source).rglob("*") if p.suffix in (".json", ".smt2"))
            paths = sorted(p for p in found if not p.name.startswith("."))
        if not paths:
            raise InputError(f"the folder {source} holds no certificate")
        for path in paths:
            if path.suffix == ".smt2":
                yield str(path), read_text(path, MAX_BYTES), path.parent
            else:
                yield str(path), _json(read_bytes(path, MAX_BYTES), str(path)), path.parent
    elif isinstance(source, str):
        text = source.lstrip("\ufeff \t\r\n")
        yield name, text if text[0] in ";(" else _json(text, name), None
    elif isinstance(source, dict | list):
        yield name, source, None
    elif hasattr(source, "to_dict") and not isinstance(source, type):
        yield name, source.to_dict(), None
    else:
        raise InputError(f"{name} must be a Path, text or a dict, not {type(source).__name__}")


def _json(content: str | bytes, name: str) -> object:
    def without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(items)) < len(items):
            key = Counter(key for key, _ in items).most_common(1)[0][0]
            raise ValueError(f'an object has the key "{key}" twice')
        return found

    try:
        data = json.loads(content, object_pairs_hook=without_repeats)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a certificate") from None
    except ValueError as error:
        raise InputError(f"{name} is damaged JSON: {error}") from None
    if not isinstance(data, dict | list):
        raise InputError(f"{name} holds no certificate")
    return data


def _held(content: object) -> list[Any]:
    """The certificate itself, or those in a list or in the JSON of another result."""
    if isinstance(content, list):
        if not all(isinstance(item, dict) for item in content):
            raise InputError("its list holds something that is no certificate")
        return [found for item in content for found in _held(item)]
    if not isinstance(content, dict) or content.keys() & {"format", "models", "claim"}:
        return [content]
    parts = [content]
    for key in ("effects", "contrasts"):
        parts += [] if content.get(key) is None else field_of(content, key, list, "the result")
    # One certificate that was lost must not pass because the others hold.
    return [
        field_of(part, "certificate", dict, "a verdict in it")
        for part in parts
        if not isinstance(part, dict)
        or part.get("certificate") is not None
        or part.get("verdict") in ("found", "not identifiable")
    ]


class _Replayer:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline

    @cached_property
    def referee(self) -> Referee:
        from posverify.claims.proof import Referee

        return Referee(self.deadline)

    def check(self, name: str, content: object, folder: Path | None) -> Iterator[Replayed]:
        held = _held(content)
        if not held:
            raise InputError("it holds no certificate")
        for number, data in enumerate(held, 1):
            label = name if len(held) == 1 else f"{name}, number {number}"
            if isinstance(data, str):
                yield self._proof(label, data)
            elif isinstance(data, dict) and str(data.get("format")).startswith("posverify-claim/"):
                yield self._claim(label, data, folder)
            else:
                yield self._pair(label, data)

    def _pair(self, name: str, data: object) -> Replayed:
        pair = Pair.from_dict(data)
        for model in pair.models:
            model.deadline = self.deadline
        given = "" if pair.condition is TRUE else f" given {pair.condition}"
        return self._judged(name, f"{pair.query} is not identifiable{given}", pair.flaw)

    def _claim(self, name: str, data: dict[str, Any], folder: Path | None) -> Replayed:
        from posverify.claims.certificate import Certificate
        from posverify.smt.answers import scope_text

        certificate = Certificate.from_dict(data, folder)
        finding = certificate.finding
        claim = f"{certificate.claim.kind}: {finding.result} ({scope_text(finding.scope or '')})"
        return self._judged(name, claim, lambda: certificate.flaw(self.referee))

    def _proof(self, name: str, text: str) -> Replayed:
        from posverify.claims.proof import Obligation
        from posverify.smt.answers import scope_of, scope_text

        obligation = Obligation.from_text(text, "the proof")
        scope = scope_text(scope_of(obligation.proof.domains))
        claim = f"its premise implies its conclusion ({scope})"
        return self._judged(name, claim, lambda: self.referee.flaw(obligation, text))

    def _judged(self, name: str, claim: str, find_flaw: Callable[[], str | None]) -> Replayed:
        try:
            self.deadline.check()
            flaw = find_flaw()
        except (OutOfTime, TooLarge, Unchecked) as error:
            return Replayed(name, claim, None, f"not checked: {error}")
        return Replayed(name, claim, flaw is None, flaw)
