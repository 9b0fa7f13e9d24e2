"""A proof as a file: SMT-LIB whose header names the implication that `unsat` would prove."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self, get_args

from posverify.deadline import Deadline
from posverify.errors import InputError, Unchecked
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.parser import parse_condition
from posverify.language.query import as_domains
from posverify.models.fields import field_of
from posverify.smt.answers import Proof, ProofEncoding
from posverify.smt.problem import without
from posverify.smt.scripts import script_of
from posverify.smt.solvers import Cvc5, has_cvc5

PROOF_FORMAT = "posverify-proof/1"
_HEADER_LINE = re.compile(r"^; (format|claim|premise|conclusion|graph|domains|also|encoding): (.*)")


@dataclass(frozen=True)
class Obligation:
    """The premise implies the conclusion, on the domains that `proof` fixes."""

    premise: t.Condition
    conclusion: t.Condition
    graph: Graph | None
    proof: Proof

    def script(self, deadline: Deadline) -> str:
        goal = without(self.premise, self.conclusion)
        if self.proof.encoding == "response types":
            from posverify.bounds.inequalities import script

            return script(goal, self.graph, self.proof.domains, deadline)
        return script_of(goal, self.graph, self.proof, deadline)

    def text(self, claim: str) -> str:
        """The file. JSON keeps users' text on one line, inside its comment."""
        header = {
            "format": PROOF_FORMAT,
            "claim": claim,
            "premise": str(self.premise),
            "conclusion": str(self.conclusion),
            "graph": self.graph and str(self.graph),
            "domains": self.proof.domains,
            **({"also": self.proof.also} if self.proof.also else {}),
            "encoding": self.proof.encoding,
        }
        lines = [f"; {key}: {json.dumps(value)}\n" for key, value in header.items()]
        lines.append("; If this is unsat, the premise implies the conclusion.\n")
        return "".join(lines) + self.script(Deadline())

    @classmethod
    def from_text(cls, text: str, place: str) -> Self:
        header: dict[str, Any] = {}
        for line in text.splitlines():
            if found := _HEADER_LINE.match(line):
                if found[1] in header:
                    raise InputError(f"the header of {place} gives its {found[1]} twice")
                try:
                    header[found[1]] = json.loads(found[2])
                except (ValueError, RecursionError):
                    raise InputError(f"the header of {place} has a damaged {found[1]}") from None
        where = f"the header of {place}"
        if (stated := field_of(header, "format", str, where)) != PROOF_FORMAT:
            raise InputError(f"{place} has the format {stated!r}, not {PROOF_FORMAT!r}")
        premise, conclusion = (
            parse_condition(field_of(header, key, str, where), key)
            for key in ("premise", "conclusion")
        )
        graph = None
        if field_of(header, "graph", object, where) is not None:
            graph = Graph.parse(field_of(header, "graph", str, where))
        encoding: Any = field_of(header, "encoding", str, where)
        if encoding not in get_args(ProofEncoding):
            raise InputError(f"{where} names an unknown encoding, {encoding!r}")
        domains = as_domains(field_of(header, "domains", dict, where))
        also = tuple(map(str, field_of(header, "also", list, where, [])))
        return cls(premise, conclusion, graph, Proof(encoding, domains, also))


class Referee:
    """Has a second solver decide proofs, each distinct script once."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self._cvc5 = Cvc5(deadline)
        self._replies: dict[str, str] = {}

    def flaw(self, obligation: Obligation, text: str) -> str | None:
        """Why this file does not prove the obligation, or `None`. It may raise `Unchecked`."""
        script = obligation.script(self.deadline)
        if _words(text) != _words(script):
            return "its SMT-LIB does not encode the claim that it names"
        if not has_cvc5():
            raise Unchecked("a proof needs cvc5, which is not installed: pip install cvc5")
        if script not in self._replies:
            self._replies[script] = self._cvc5.run(script).status
        if self._replies[script] == "unknown":
            raise Unchecked("cvc5 could not decide the proof")
        return None if self._replies[script] == "unsat" else "cvc5 finds that its claim is false"


def _words(script: str) -> list[str]:
    """The script, less its comments and layout. The encodings write no strings."""
    return re.findall(r"[()]|[^\s()]+", re.sub(r";[^\r\n]*", "", script))
