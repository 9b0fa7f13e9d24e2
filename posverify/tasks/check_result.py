"""What `check` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from posverify.decide.effect import Effect, Stored
from posverify.decide.violations import spelled
from posverify.errors import InputError
from posverify.estimate.quantities import Quantity
from posverify.files import as_path
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query, values_of
from posverify.models.table import Table
from posverify.tasks.result import Result, Status

if TYPE_CHECKING:
    from posverify.data.source import Source


@dataclass(frozen=True, eq=False)
class Check(Result):
    view = "check"
    report = "check_page"

    #: The graph that was judged: the user's, with any unusable column marked latent.
    graph: Graph
    query: Query
    basis: Literal["table", "network", "declared support"]
    domains: Domains
    effects: Sequence[Effect]
    contrasts: Sequence[Quantity] = ()
    means: Sequence[Quantity] = ()
    mean_contrasts: Sequence[Quantity] = ()
    notes: Sequence[str] = ()
    table: Table | None = field(default=None, repr=False)
    source: "Source | None" = field(default=None, repr=False)

    @property
    def leading(self) -> list[Effect]:
        """One effect for each setting of the treatments and conditions: the least settled one."""
        rank = ["not identifiable", "unknown", "undefined", "identified"]
        arms: dict[object, Effect] = {}
        for effect in self.effects or [e for mean in self.means for e in mean.sides[0].effects]:
            key = (effect.cell.do, effect.cell.given)
            if key not in arms or rank.index(effect.verdict) <= rank.index(arms[key].verdict):
                arms[key] = effect
        return list(arms.values())

    @property
    def status(self) -> Status:
        answers: Sequence[Effect | Quantity] = self.effects or self.means
        verdicts = {answer.verdict for answer in answers}
        if "not identifiable" in verdicts:
            return Status.FAILS
        if "unknown" in verdicts:
            return Status.UNKNOWN
        return Status.FAILS if "undefined" in verdicts else Status.HOLDS

    def to_dict(self) -> dict[str, Any]:
        counted, stored = self.table and self.table.counted, Stored()
        return {
            "query": str(self.query),
            "basis": self.basis,
            "people": self.table.total if self.table and counted else None,
            "domains": {name: list(values) for name, values in self.domains.items()},
            "effects": [effect.to_dict(stored) for effect in self.effects],
            "contrasts": [contrast.to_dict(stored) for contrast in self.contrasts],
            "means": [mean.to_dict(stored) for mean in self.means],
            "mean_contrasts": [contrast.to_dict(stored) for contrast in self.mean_contrasts],
            "notes": list(self.notes),
        }

    def write_violations(self, path: Path | str) -> None:
        """Save every violating stratum as a row of a CSV file."""
        from posverify.data.export import write_rows

        listed = [(effect, row) for effect in self.leading for row in effect.violations.listed()]
        names = sorted({name for _, row in listed for name in row["at"]})
        header = ["effect of", "never occurs", *names, "people", "share", "kind"]
        rows = (
            [
                spelled(effect.do | effect.given),
                spelled(row["missing"]),
                *(row["at"].get(name) for name in names),
                *(row[key] for key in ("people", "share", "kind")),
            ]
            for effect, row in listed
        )
        write_rows(as_path(path), header, rows)

    def write_flags(self, path: Path | str) -> None:
        """Save the table's rows as CSV, flagging those in a stratum that lacks a needed value."""
        if self.source is None:
            raise InputError("flags are for the rows of a table, and there is none")
        flags: dict[str, tuple[tuple[str, ...], set[tuple[str, ...]]]] = {}
        for effect in self.leading:
            if not effect.violations.gaps:
                flags.setdefault(f"never {spelled(effect.do)}", ((), set()))
            for gap in effect.violations.gaps:
                names, label = tuple(gap.strata.domains), f"never {spelled(values_of(gap.missing))}"
                if flags.get(label, ((), set()))[1] and flags[label][0] != names:
                    label += f" by {', '.join(names)}"
                flags[label] = names, flags.get(label, ((), set()))[1].union(gap.strata.rows())
        self.source.export_flags(as_path(path), flags)
