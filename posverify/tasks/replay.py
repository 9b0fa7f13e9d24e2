"""`replay`: check stored proofs again, by the kernel and, for implications, by cvc5."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, TooLarge, Unchecked
from posverify.files import read_bytes, read_text
from posverify.kernel import Refused
from posverify.kernel.results import DAMAGED, FORMAT
from posverify.language.terms import TRUE
from posverify.models.fields import field_of
from posverify.models.metering import metered
from posverify.models.pair import Pair
from posverify.tasks.proofs import Provable
from posverify.tasks.replay_results import Finding, in_json, in_proof, recounted
from posverify.tasks.result import Result, Status

if TYPE_CHECKING:
    from posverify.claims.proof import Referee

#: For all the certificates of one call together.
DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True)
class Replayed:
    name: str
    #: What the certificate claims, in words.
    claim: str
    #: `None` if it could not be checked.
    valid: bool | None
    #: Why it is not valid, or what a reader must not take to be checked.
    reason: str | None = None
    #: For a result: what was shown of each of its entries.
    checked: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReplayResult(Result):
    view = "replay"

    certificates: tuple[Replayed, ...]

    @property
    def valid(self) -> bool:
        return all(entry.valid for entry in self.certificates)

    @property
    def reason(self) -> str | None:
        """What is wrong with the first certificate that fails, else with the first unchecked.

        If all are valid, it is `None`, or says that a result's JSON came with no table.
        """
        if not (noted := [entry for entry in self.certificates if entry.reason]):
            return None
        first = min(noted, key=lambda entry: [False, None, True].index(entry.valid))
        return first.reason if len(self.certificates) == 1 else f"{first.name}: {first.reason}"

    @property
    def status(self) -> Status:
        if any(entry.valid is False for entry in self.certificates):
            return Status.FAILS
        return Status.HOLDS if self.valid else Status.UNKNOWN

    def to_dict(self) -> dict[str, Any]:
        entries = [asdict(entry) | {"checked": list(entry.checked)} for entry in self.certificates]
        return {"valid": self.valid, "reason": self.reason, "certificates": entries}


def replay(
    *certificates: object,
    data: object = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    **reading: Any,
) -> ReplayResult:
    """Check proofs again, trusting none of the searches that found them.

    A result of `check`, `identify` or `audit`, or the file from its `write_proof`, is checked
    whole: verdicts, estimates, formulas and bounds. The JSON that `check` prints holds no table and
    no derivation, so only its pairs of models are checked, and `reason` says so.

    Args:
        certificates: Results, proofs of results, pairs of models, claim certificates and proofs in
            SMT-LIB. Each is an object, a dict, text, a path or a folder of files.
        data: The table behind a result of `check`. It is counted again and compared.
        timeout: Seconds for all of them together. What remains is neither valid nor refused.
        reading: Options of `check` for reading `data`, such as `weights`. A proof records its own.

    Returns:
        `valid` and `reason`, and in `certificates` what was checked of each.

    >>> import posverify
    >>> table = {"X": [0, 0, 1, 1], "Y": [0, 1, 1, 1]}
    >>> proof = posverify.check("X -> Y", "P(Y=1 | do(X=0))", table).proof()
    >>> replay(proof, data=table).valid
    True
    >>> proof["effects"][0]["estimate"] = 0.6
    >>> replay(proof).reason
    'effects[0]: the estimate 0.6 does not follow'
    """
    if reading and data is None:
        raise InputError(f"{min(reading)} says how to read a table, so it needs data (--data)")
    replayer = _Replayer(Deadline(timeout), data, reading)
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
                yield str(path), read_text(path, limits.PROOF_BYTES), path.parent
            else:
                yield str(path), _json(read_bytes(path, limits.PROOF_BYTES), str(path)), path.parent
    elif isinstance(source, str):
        text = source.lstrip("\ufeff \t\r\n")
        yield name, text if text[0] in ";(" else _json(text, name), None
    elif isinstance(source, dict | list):
        yield name, source, None
    elif isinstance(source, Provable):
        yield name, source.proof(), None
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
    if _is_result(content):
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


def _is_result(data: dict[str, Any]) -> bool:
    if (stated := str(data.get("format", ""))).startswith("posverify-result/") and stated != FORMAT:
        raise InputError(f"it has the format {stated!r}, not {FORMAT!r}")
    return stated == FORMAT or (not stated and data.keys() >= {"effects", "query", "basis"})


@dataclass
class _Replayer:
    deadline: Deadline
    data: object
    reading: Mapping[str, Any]

    @cached_property
    def referee(self) -> Referee:
        from posverify.claims.proof import Referee

        return Referee(self.deadline)

    def check(self, name: str, content: object, folder: Path | None) -> Iterator[Replayed]:
        if not (held := _held(content)):
            raise InputError("it holds no certificate")
        for number, data in enumerate(held, 1):
            label = name if len(held) == 1 else f"{name}, number {number}"
            claim, find = self._read(data, folder)
            try:
                self.deadline.check()
                found = find()
            except (OutOfTime, TooLarge, Unchecked) as error:
                found = Finding(None, f"not checked: {error}")
            own = found if isinstance(found, Finding) else Finding(found is None, found)
            yield Replayed(label, claim, *own)

    def _read(self, data: Any, folder: Path | None) -> tuple[str, Callable[[], Any]]:
        """What a certificate claims, and its check, which gives a finding, a flaw or `None`."""
        if isinstance(data, dict) and _is_result(data):
            return f"the result for {data.get('query')}", partial(self._result, data)
        if self.data is not None:
            raise InputError("data were given, but this is no result of check")
        if isinstance(data, str):
            from posverify.claims.proof import Obligation
            from posverify.smt.answers import scope_of, scope_text

            obligation = Obligation.from_text(data, "the proof")
            scope = scope_text(scope_of(obligation.proof.domains))
            claim = f"its premise implies its conclusion ({scope})"
            return claim, partial(self.referee.flaw, obligation, data)
        if isinstance(data, dict) and str(data.get("format")).startswith("posverify-claim/"):
            from posverify.claims.certificate import Certificate
            from posverify.smt.answers import scope_text

            finding = (certificate := Certificate.from_dict(data, folder)).finding
            claim = f"{certificate.claim.kind}: {finding.result}"
            scope = scope_text(finding.scope or "")
            return f"{claim} ({scope})", partial(certificate.flaw, self.referee)
        pair = Pair.from_dict(data)
        for model in pair.models:
            model.deadline = self.deadline
        given = "" if pair.condition is TRUE else f" given {pair.condition}"
        return f"{pair.query} is not identifiable{given}", pair.flaw

    def _result(self, result: dict[str, Any]) -> Finding:
        try:
            fresh = None
            if self.data is not None:
                fresh = recounted(result, self.data, self.reading, self.deadline)
            with metered(self.deadline):
                if "format" not in result:
                    return in_json(result, fresh)
                return in_proof(result, fresh, lambda: self.referee)
        except Refused as fault:
            return Finding(False, str(fault))
        except InputError:
            raise
        except DAMAGED as error:
            lacks = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(f"the result is damaged: {lacks}") from None
