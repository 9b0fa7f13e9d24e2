"""Proofs of results: writing them, and putting a result to the kernel before it is shown."""

from __future__ import annotations

import json
from abc import abstractmethod
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.errors import TooLarge
from posverify.files import as_path, write_text
from posverify.language.query import Query, as_domains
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

    def _put_to_kernel(self, steps: int | None) -> tuple[dict[str, Any], dict[str, Node]]:
        """The proof so far, and the implications that the kernel leaves over, by their premises."""
        from posverify.kernel import Refused
        from posverify.kernel.results import DAMAGED, FORMAT, IF_DEFINED, findings
        from posverify.models.metering import metered

        entry = {"evidence": {}, **self._entry()}
        if entry["formula"] and self.query.given:
            entry["evidence"] |= {"given": _chances_of_given(self.graph, self.query)}
        proof: dict[str, Any] = {"format": FORMAT, "call": self.view, "graph": str(self.graph)}
        proof |= {"query": str(self.query), "effects": [entry]}
        proof |= {"definitions": self._definitions(entry)}
        # Each premise stands in for its stored proof, until the kernel has said what must follow.
        premises = filter(None, (entry["condition"], entry.get("assumed"), IF_DEFINED))
        proof |= {"implications": {text: text for text in premises}}
        accepted, implications = False, list[Any]()
        with suppress(TooLarge, Refused, *DAMAGED), metered(Deadline(), steps):
            accepted = all(valid for _, valid, _ in findings(proof, implications))
        entry["checked"] = accepted
        return proof, {premise: implication for implication, premise in implications}

    def _definitions(self, entry: dict[str, Any]) -> list[dict[str, Any]]:
        """Only a model, which has domains, gives a rule or a bracket a table."""
        from posverify.models.definitions import definitions

        stated = [getattr(self, part, None) for part in ("formula", "assumed")]
        nodes = [node for node in stated if node and entry.get("model")]
        return definitions([self.query], nodes, as_domains(entry.get("domains")))

    def _stored(self, implications: dict[str, Node], seconds: float) -> dict[str, str | None]:
        from posverify.claims.implications import stored_proof

        domains, deadline = getattr(self, "stated", {}), Deadline(seconds)
        return {
            p: stored_proof(one, self.graph, domains, deadline) for p, one in implications.items()
        }

    def proof(self) -> dict[str, Any]:
        proof, implications = self._put_to_kernel(None)
        stored, (entry,) = self._stored(implications, DEFAULT_TIMEOUT), proof["effects"]
        vars(self)["checked"] = entry["checked"] = entry["checked"] and all(stored.values())
        entry |= {} if self.checked else {"unproved": True}
        domains = {name: list(values) for name, values in getattr(self, "stated", {}).items()}
        return proof | {"domains": domains, "implications": stored}

    @cached_property
    def checked(self) -> bool:
        """Whether the kernel accepted the verdict. Only `write_proof` waits for a long check."""
        small = len(self.graph.nodes) <= ALLOWANCE // 300
        return small and bool(self._put_to_kernel(ALLOWANCE)[0]["effects"][0]["checked"])


def _chances_of_given(graph: Graph, query: Query) -> list[str]:
    """A formula for the chance of the conditioning event under the intervention, if it has one."""
    from posverify.derive.methods import Solution, solve

    if type(query) is not Query:
        return []
    found = solve(graph, Query(query.given, query.do))
    return [str(found.formula)] if isinstance(found, Solution) else []
