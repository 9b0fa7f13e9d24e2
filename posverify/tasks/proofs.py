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
from posverify.language.query import Query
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

    def _put_to_kernel(self, steps: int | None) -> tuple[dict[str, Any], list[Node]]:
        """The proof, and the implications between conditions that the kernel leaves over."""
        from posverify.kernel import Refused
        from posverify.kernel.results import DAMAGED, FORMAT, findings
        from posverify.models.metering import metered

        entry = {"evidence": {}, **self._entry(), "checked": True}
        if entry["formula"] and self.query.given and type(self.query) is Query:
            entry["evidence"] |= {"given": _chances_of_given(self.graph, self.query)}
        head = {"format": FORMAT, "call": self.view, "graph": str(self.graph)}
        proof = head | {"query": str(self.query), "effects": [entry]}
        accepted, implications = False, list["Node"]()
        with suppress(TooLarge, Refused, *DAMAGED), metered(Deadline(), steps):
            accepted = all(valid for _, valid, _ in findings(proof, implications))
        entry["checked"] = accepted and entry["verdict"] != "unknown"
        return proof, implications

    def proof(self) -> dict[str, Any]:
        from posverify.claims.implications import stored_proof

        proof, implications = self._put_to_kernel(None)
        domains, deadline = getattr(self, "stated", {}), Deadline(DEFAULT_TIMEOUT)
        stored = [stored_proof(one, self.graph, domains, deadline) for one in implications]
        proof["effects"][0]["checked"] &= all(stored)
        vars(self)["checked"] = proof["effects"][0]["checked"]
        proof["effects"][0] |= {} if self.checked else {"unproved": True}
        return proof | {"domains": {n: list(v) for n, v in domains.items()}, "implications": stored}

    @cached_property
    def checked(self) -> bool:
        """Whether the kernel accepted the verdict. Only `write_proof` waits for a long check."""
        small = len(self.graph.nodes) <= ALLOWANCE // 300
        return small and bool(self._put_to_kernel(ALLOWANCE)[0]["effects"][0]["checked"])


def _chances_of_given(graph: Graph, query: Query) -> list[str]:
    """A formula for the chance of the conditioning event under the intervention, if it has one."""
    from posverify.derive.methods import Solution, solve

    found = solve(graph, Query(query.given, query.do))
    return [str(found.formula)] if isinstance(found, Solution) else []
