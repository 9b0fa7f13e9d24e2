"""Boolean circuits with shared gates, as clauses for a SAT solver or as SMT-LIB text."""

from collections.abc import Iterable
from itertools import islice

TRUE, FALSE = 1, -1


class Circuit:
    """A literal is a number, negated by its sign. Every gate is an `and`."""

    def __init__(self) -> None:
        self.size = 1
        self.gates: dict[tuple[int, ...], int] = {}
        #: Inputs that stand for a statement about real numbers, by its text.
        self.atoms: dict[str, int] = {}
        self.required: list[list[int]] = []
        self._given = 0, 0

    def input(self) -> int:
        self.size += 1
        return self.size

    def atom(self, text: str) -> int:
        if text not in self.atoms:
            self.atoms[text] = self.input()
        return self.atoms[text]

    def every(self, literals: Iterable[int]) -> int:
        parts = set(literals)
        if FALSE in parts:
            return FALSE
        parts.discard(TRUE)
        if len(parts) < 2:
            return parts.pop() if parts else TRUE
        key = tuple(sorted(parts))
        if key not in self.gates:
            self.gates[key] = self.input()
        return self.gates[key]

    def some(self, literals: Iterable[int]) -> int:
        return -self.every([-literal for literal in literals])

    def require(self, *literals: int) -> None:
        """At least one of these holds."""
        self.required.append(list(literals))

    def new_clauses(self) -> list[list[int]]:
        """Those that no earlier call has given."""
        clauses = [[TRUE], *self.required[self._given[0] :]]
        gates = islice(self.gates.items(), self._given[1], None)
        self._given = len(self.required), len(self.gates)
        for parts, gate in gates:
            clauses.append([gate, *[-part for part in parts]])
            clauses += [[-gate, part] for part in parts]
        return clauses

    def lines(self) -> list[str]:
        """Declarations and assertions, in which literal n is called `bn`."""

        def texts(literals: Iterable[int]) -> str:
            return " ".join([f"b{n}" if n > 0 else f"(not b{-n})" for n in literals])

        meanings = {TRUE: "true"} | {number: text for text, number in self.atoms.items()}
        lines = [
            f"(define-fun b{n} () Bool {meanings[n]})"
            if n in meanings
            else f"(declare-const b{n} Bool)"
            for n in range(1, self.size + 1)
        ]
        # Declared gates survive a solver's rewriting, and it can learn clauses about them.
        lines += [f"(assert (= b{n} (and {texts(parts)})))" for parts, n in self.gates.items()]
        return lines + [f"(assert (or false {texts(clause)}))" for clause in self.required]
