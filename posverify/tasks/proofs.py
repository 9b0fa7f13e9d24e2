"""Proofs of results: writing them, and putting a result to the kernel before it is shown."""

from __future__ import annotations

import json
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.errors import InputError, TooLarge
from posverify.files import as_path, write_text
from posverify.language.query import Query, as_domains
from posverify.language.terms import Formula, Quotient
from posverify.tasks.result import Result

if TYPE_CHECKING:
    from posverify.graphs.graph import Graph
    from posverify.kernel.language import Node

Proof = dict[str, Any]
#: The kernel's steps that a result may take unasked, each of about a microsecond or two.
ALLOWANCE = 30_000
#: A proof has this long however short the timeout was, since most need far less.
LEAST_SECONDS = 0.5
STOPPED = {"stopped": "the time limit was reached"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Provable(Result):
    """A result whose claims the kernel can check from one file."""

    #: The `timeout` of the call that gave it. A proof has as long again.
    timeout: float | None = field(default=DEFAULT_TIMEOUT, repr=False, compare=False)

    @abstractmethod
    def proof(self) -> Proof:
        """The content of the proof file, which the kernel has seen. See `write_proof`."""

    def write_proof(self, path: Path | str) -> None:
        """Save a proof of the result, which `replay` or a bare copy of the kernel can check.

        The file stands alone, so a proof from a table holds that table's counted rows. The
        proof may take as long as the `timeout` that gave this result. If that runs out, the file is
        still whole: it says what it lacks, and so does a warning.

        Args:
            path: The JSON file to write.

        >>> import posverify, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     posverify.identify("frontdoor").write_proof(Path(folder, "proof.json"))
        ...     posverify.replay(Path(folder, "proof.json")).valid
        True
        """
        target, proof = as_path(path), self.proof()
        write_text(target, json.dumps(proof, separators=(",", ":")) + "\n")
        if "stopped" in proof:
            lacks = f"{target} does not prove all of the result, since {proof['stopped']}"
            warnings.warn(f"{lacks}; give it a longer timeout", RuntimeWarning, stacklevel=2)

    def _limit(self) -> Deadline:
        return Deadline(max(Deadline(self.timeout).seconds, LEAST_SECONDS))


class OneClaim(Provable):
    """A result with one verdict, about every model of a graph."""

    graph: Graph
    query: Query

    @abstractmethod
    def _entry(self) -> Proof:
        """The verdict, with the formula, condition, hedge or model that it rests on."""

    def _put_to_kernel(
        self, steps: int | None, deadline: Deadline | None = None
    ) -> tuple[Proof, dict[str, Node]]:
        """The proof so far, and the implications that the kernel leaves over, by their premises."""
        from posverify.kernel.results import FORMAT, IF_DEFINED, findings
        from posverify.models.definitions import definitions
        from posverify.models.metering import FAULTS, metered

        entry: Proof = {"evidence": {}, **self._entry(), "checked": False}
        if getattr(self, "vacuous", None):
            entry |= {"condition": None, "evidence": {"vacuous": True}}
        proof: Proof = {"format": FORMAT, "call": self.view, "graph": str(self.graph)}
        proof |= {"query": str(self.query), "effects": [entry]}
        # Each premise stands in for its stored proof, until the kernel has said what must follow.
        premises = filter(None, (entry["condition"], entry.get("assumed"), IF_DEFINED))
        proof["implications"] = {text: text for text in premises}
        # Only a model, which has domains, gives a rule or a bracket a table.
        stated = [getattr(self, part, None) for part in ("formula", "assumed", "condition")]
        nodes, domains = filter(None, stated), as_domains(entry.get("domains"))
        proof["definitions"] = definitions([self.query], nodes, domains)
        implications, deadline = list[Any](), deadline or Deadline()
        with suppress(TooLarge, OutOfTime, *FAULTS), metered(deadline, steps):
            for way in self._ways(deadline):
                entry["evidence"] |= way
                if all(valid for _, valid, _ in findings(proof, implications)):
                    entry["checked"] = True
                    break
        return proof, {premise: implication for implication, premise in implications}

    def _ways(self, deadline: Deadline) -> Iterator[Proof]:
        """How a rule may be written out, with a formula for the chance of the conditions."""
        from posverify.derive.methods import Solution, solve
        from posverify.language.counterfactual import query_of
        from posverify.models.definitions import WAYS

        query, formula = self.query, getattr(self, "formula", None)
        chance: Formula | None = None
        if formula and query.given:
            if type(event := query_of(query.given, query.do)) is Query:
                found = solve(self.graph, event, deadline=deadline)
                chance = found.formula if isinstance(found, Solution) else None
            elif isinstance(formula, Quotient):
                chance = formula.denominator
        chances = [[str(chance)], []] if chance else [[]]
        ways = [{}] if type(query) is Query else [{"way": way} for way in WAYS[:2]]
        return ({"given": given, **way} for given, way in product(chances, ways))

    def _stored(self, implications: dict[str, Node], seconds: float) -> dict[str, str | None]:
        from posverify.claims.implications import stored_proof

        asked = self.graph, self.query, getattr(self, "stated", {}), Deadline(seconds)
        return {premise: stored_proof(one, *asked) for premise, one in implications.items()}

    def proof(self) -> Proof:
        proof, implications = self._put_to_kernel(None, deadline := self._limit())
        stored, (entry,) = self._stored(implications, deadline.remaining), proof["effects"]
        proof |= {"domains": dict(getattr(self, "stated", {})), "implications": stored}
        if not (entry["checked"] and all(stored.values())):
            entry |= {"checked": False, "unproved": True}
            refuted = entry["verdict"] == "not identifiable" and self._on_full_support(deadline)
            proof = refuted or proof | ({} if deadline.remaining else STOPPED)
        if "stopped" not in proof:
            vars(self)["checked"] = "unproved" not in proof["effects"][0]
        return dict(json.loads(json.dumps(proof)))

    def _on_full_support(self, deadline: Deadline) -> Proof | None:
        """A hedge is for ordinary effects. Two positive models rule out any query's formula."""
        from posverify.language.domains import suitable_domains
        from posverify.tasks.check import check

        for size in (2, 3):
            with suppress(InputError):
                domains = suitable_domains(self.graph.nodes, self.query, [], {}, size)
                found = check(self.graph, self.query, domains=domains, timeout=deadline.remaining)
                if any(effect.verdict == "not identifiable" for effect in found.effects):
                    proof = replace(found, timeout=deadline.remaining).proof()
                    return None if any("unproved" in e for e in proof["effects"]) else proof
        return None

    @cached_property
    def checked(self) -> bool:
        """Whether the kernel accepted the verdict. Only `write_proof` waits for a long check."""
        small = len(self.graph.nodes) <= ALLOWANCE // 300
        return small and bool(self._put_to_kernel(ALLOWANCE)[0]["effects"][0]["checked"])
