"""Proofs of results: writing them, and putting a result to the kernel before it is shown."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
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

#: The kernel's steps that a result may take unasked, each of about a microsecond or two.
ALLOWANCE = 30_000


class Provable(Result):
    """A result whose claims the kernel can check from one file."""

    @abstractmethod
    def proof(self) -> dict[str, Any]:
        """The content of the proof file. The kernel has seen it, with no limit on its work."""

    def write_proof(self, path: Path | str) -> None:
        """Save a proof of the result, which `replay` or a bare copy of the kernel can check.

        The file stands alone, so a proof from a table holds that table's counted rows.

        Args:
            path: The JSON file to write.

        >>> import posverify, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     posverify.identify("frontdoor").write_proof(Path(folder, "proof.json"))
        ...     posverify.replay(Path(folder, "proof.json")).valid
        True
        """
        target = as_path(path)
        write_text(target, json.dumps(self.proof(), separators=(",", ":")) + "\n")


class OneClaim(Provable):
    """A result with one verdict, about every model of a graph."""

    graph: Graph
    query: Query

    @abstractmethod
    def _entry(self) -> dict[str, Any]:
        """The verdict, with the formula, condition, hedge or model that it rests on."""

    def _put_to_kernel(
        self, steps: int | None, deadline: Deadline | None = None
    ) -> tuple[dict[str, Any], dict[str, Node]]:
        """The proof so far, and the implications that the kernel leaves over, by their premises."""
        from posverify.kernel.results import FORMAT, IF_DEFINED, findings
        from posverify.models.definitions import definitions
        from posverify.models.metering import FAULTS, metered

        entry, deadline = {"evidence": {}, **self._entry()}, deadline or Deadline()
        if getattr(self, "vacuous", None):
            entry |= {"condition": None, "evidence": {"vacuous": True}}
        proof: dict[str, Any] = {"format": FORMAT, "call": self.view, "graph": str(self.graph)}
        proof |= {"query": str(self.query), "effects": [entry]}
        # Each premise stands in for its stored proof, until the kernel has said what must follow.
        premises = filter(None, (entry["condition"], entry.get("assumed"), IF_DEFINED))
        proof |= {"implications": {text: text for text in premises}}
        # Only a model, which has domains, gives a rule or a bracket a table.
        stated = [getattr(self, part, None) for part in ("formula", "assumed", "condition")]
        nodes, domains = list(filter(None, stated)), as_domains(entry.get("domains"))
        proof["definitions"] = definitions([self.query], nodes, domains)
        entry["checked"], implications = False, list[Any]()
        with suppress(TooLarge, OutOfTime, *FAULTS), metered(deadline, steps):
            for way in self._ways(deadline):
                entry["evidence"] |= way
                entry["checked"] = all(valid for _, valid, _ in findings(proof, implications))
                if entry["checked"]:
                    break
        return proof, {premise: implication for implication, premise in implications}

    def _ways(self, deadline: Deadline) -> Iterator[dict[str, Any]]:
        """How a rule may be written out, with a formula for the chance of the conditions."""
        from posverify.derive.methods import Solution, solve
        from posverify.language.counterfactual import query_of
        from posverify.models.definitions import WAYS

        query, formula, chances = self.query, getattr(self, "formula", None), list[Formula]()
        if formula and query.given:
            if type(event := query_of(query.given, query.do)) is Query:
                found = solve(self.graph, event, deadline=deadline)
                chances += [found.formula] if isinstance(found, Solution) else []
            elif isinstance(formula, Quotient):
                chances.append(formula.denominator)
        if type(query) is Query:
            yield {"given": list(map(str, chances))} if formula and query.given else {}
            return
        for given, way in product([chances, []][not chances :], WAYS[:2]):
            yield {"given": list(map(str, given)), "way": way}

    def _stored(self, implications: dict[str, Node], seconds: float) -> dict[str, str | None]:
        from posverify.claims.implications import stored_proof

        domains, deadline = getattr(self, "stated", {}), Deadline(seconds)
        asked = self.graph, self.query, domains, deadline
        return {premise: stored_proof(one, *asked) for premise, one in implications.items()}

    def proof(self) -> dict[str, Any]:
        deadline = Deadline(DEFAULT_TIMEOUT)
        proof, implications = self._put_to_kernel(None, deadline)
        stored, (entry,) = self._stored(implications, deadline.remaining), proof["effects"]
        entry["checked"] = entry["checked"] and all(stored.values())
        entry |= {} if entry["checked"] else {"unproved": True}
        domains = {name: list(values) for name, values in getattr(self, "stated", {}).items()}
        proof |= {"domains": domains, "implications": stored}
        if not entry["checked"] and entry["verdict"] == "not identifiable":
            proof = _refuted_on_full_support(self.graph, self.query, deadline) or proof
        vars(self)["checked"] = "unproved" not in proof["effects"][0]
        return dict(json.loads(json.dumps(proof)))

    @cached_property
    def checked(self) -> bool:
        """Whether the kernel accepted the verdict. Only `write_proof` waits for a long check."""
        small = len(self.graph.nodes) <= ALLOWANCE // 300
        return small and bool(self._put_to_kernel(ALLOWANCE)[0]["effects"][0]["checked"])


def _refuted_on_full_support(
    graph: Graph, query: Query, deadline: Deadline
) -> dict[str, Any] | None:
    """A hedge is for ordinary effects. For any query, two positive models rule out a formula."""
    from posverify.language.domains import suitable_domains
    from posverify.tasks.check import check

    for size in (2, 3):
        with suppress(InputError):
            domains = suitable_domains(graph.nodes, query, [], {}, size)
            found = check(graph, query, domains=domains, timeout=deadline.remaining)
            if any(effect.verdict == "not identifiable" for effect in found.effects):
                proof = found.proof()
                return None if any("unproved" in entry for entry in proof["effects"]) else proof
    return None
