"""What `check` returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from posverify import limits
from posverify.bounds.misfit import Fit
from posverify.decide.conditions import Stated, stated_formulas
from posverify.decide.effect import Effect, Stored
from posverify.decide.sampled import Group, Sampling
from posverify.decide.violations import Violations, spelled
from posverify.errors import InputError
from posverify.estimate.quantities import Quantity
from posverify.files import as_path
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query, values_of
from posverify.models.model import Model
from posverify.models.table import Table
from posverify.tasks.check_proof import proved
from posverify.tasks.proofs import Provable
from posverify.tasks.result import Status

if TYPE_CHECKING:
    from posverify.data.source import Source


@dataclass(frozen=True, eq=False)
class Check(Provable):
    view = "check"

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
    #: None unless the table is a sample.
    sampling: Sampling | None = None
    monotone: Sequence[tuple[str, str]] = ()
    #: How the table differs from the fit that was bounded in its place, if no model gives it.
    fit: Fit | None = None
    table: Table | None = field(default=None, repr=False)
    source: "Source | None" = field(default=None, repr=False)
    network: Model | None = field(default=None, repr=False)
    impossible: Sequence[Mapping[str, str]] = ()
    #: The arguments of `check` that decide how the data are counted.
    asked: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def leading(self) -> list[Effect]:
        """One effect for each setting of the treatments and conditions: the least settled one."""
        if not self.effects:
            return [_standing_for(mean) for mean in self.means]
        arms: dict[object, list[Effect]] = {}
        for effect in self.effects:
            arms.setdefault((effect.cell.do, effect.cell.given), []).append(effect)
        return [*map(_least_settled, arms.values())]

    @cached_property
    def formulas(self) -> dict[Effect, Stated]:
        """Each effect's formula for any cell of the query, with its positivity condition."""
        return stated_formulas([*self.leading, *self.effects])

    @property
    def status(self) -> Status:
        answers: Sequence[Effect | Quantity] = self.effects or self.means
        verdicts = {answer.verdict for answer in answers}
        findings = {a.positivity.finding for a in answers if a.positivity}
        if "needs a model" in verdicts and not findings <= {"holds", "sparse"}:
            return Status.FAILS
        if "not identifiable" in verdicts:
            return Status.FAILS
        if "unknown" in verdicts or any(
            a.verdict == "needs a model" and not a.positivity for a in answers
        ):
            return Status.UNKNOWN
        return Status.FAILS if "undefined" in verdicts else Status.HOLDS

    def to_dict(self) -> dict[str, Any]:
        stored = Stored()
        answers: dict[str, Sequence[Effect | Quantity]] = {
            "effects": self.effects,
            "contrasts": self.contrasts,
            "means": self.means,
            "mean_contrasts": self.mean_contrasts,
        }
        entries = {key: [one.to_dict(stored) for one in group] for key, group in answers.items()}
        conditions = {s: s.condition and str(s.condition) for s in set(self.formulas.values())}
        for effect, entry in zip(self.effects, entries["effects"], strict=True):
            entry["condition"] = conditions[self.formulas[effect]] if effect.formula else None
        for mean, entry in zip(self.means, entries["means"], strict=True):
            if refuted := _refuted(mean):
                entry |= refuted.remedy.to_dict(stored)
        if stored.size > limits.FULL_JSON_BYTES:
            _refer_to_repeats(answers, entries)
        return {
            "graph": str(self.graph),
            "query": str(self.query),
            "basis": self.basis,
            "people": self.sampling.people if self.sampling and self.sampling.weighting else None,
            "sampling": self.sampling and self.sampling.to_dict(),
            "domains": {name: list(values) for name, values in self.domains.items()},
            **entries,
            "monotone": [list(edge) for edge in self.monotone],
            "fit": self.fit and self.fit.to_dict(),
            "notes": list(self.notes),
        }

    @cached_property
    def proved(self) -> "Check":
        """This result once the kernel has seen all of it, as far as its `timeout` allows."""
        result, text = proved(self, self._limit())
        vars(result).update(proved=result, _proof=text)
        return result

    @property
    def is_proved(self) -> bool:
        return "_proof" in vars(self)

    def proof(self) -> dict[str, Any]:
        return dict(json.loads(vars(self.proved)["_proof"]))

    def write_violations(self, path: Path | str) -> None:
        """Save every violating stratum, or with continuous columns every rare group, as CSV."""
        from posverify.tasks.export import write_rows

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
        if groups := self._groups:
            header = ["rarely occurs", "group", "people", "with it", "share"]
            rows = ([spelled(g.treatment), g.rule, g.people, g.with_level, g.share] for g in groups)
        write_rows(as_path(path), header, rows)

    @property
    def _groups(self) -> list[Group]:
        """Continuous columns have no strata, so there the groups say who lacks a level."""
        answers: Sequence[Effect | Quantity] = self.effects or self.means
        findings = (a.positivity for a in answers if a.verdict == "needs a model")
        return list({str(g): g for found in findings if found for g in found.groups}.values())

    def write_flags(self, path: Path | str) -> None:
        """Save the table's rows as CSV, flagging those in a stratum that lacks a needed value."""
        from posverify.tasks.export import write_flags

        if self.source is None:
            raise InputError("flags are for the rows of a table, and there is none")
        flags: dict[str, tuple[tuple[str, ...], set[tuple[str, ...]]]] = {}
        groups: dict[str, list[Group]] = {}
        for group in (group for group in self._groups if group.where):
            groups.setdefault(f"rarely {spelled(group.treatment)}", []).append(group)
        for effect in self.leading:
            if not effect.violations.gaps and effect.verdict != "needs a model":
                flags.setdefault(f"never {spelled(effect.do)}", ((), set()))
            for gap in effect.violations.gaps:
                names, label = tuple(gap.strata.domains), f"never {spelled(values_of(gap.missing))}"
                if flags.get(label, ((), set()))[1] and flags[label][0] != names:
                    label += f" by {', '.join(names)}"
                flags[label] = names, flags.get(label, ((), set()))[1].union(gap.strata.rows())
        write_flags(as_path(path), self.source, flags, groups)


def _least_settled(effects: Sequence[Effect]) -> Effect:
    rank = ["not identifiable", "unknown", "undefined", "needs a model", "identified"]
    return min(reversed(effects), key=lambda effect: rank.index(effect.verdict))


def _standing_for(mean: Quantity) -> Effect:
    """One of the mean's cells, with the mean's verdict. The two can differ."""
    cell = _least_settled(mean.sides[0].effects)
    if cell.verdict == mean.verdict:
        return cell
    if mean.verdict == "identified":
        cell = replace(cell, route="bounds", formula=None, adjustment=None, violations=Violations())
    verdict, reason, pair = mean.verdict, mean.reason, mean.certificate
    return replace(cell, verdict=verdict, reason=reason, certificate=pair, shown=None)


def _refuted(answer: Effect | Quantity) -> Effect | None:
    """The cell whose remedy is the answer's."""
    cells = [answer] if isinstance(answer, Effect) else answer.sides[0].effects
    refuted = (cell for cell in cells if cell.verdict == answer.verdict == "not identifiable")
    return next(refuted, None)


def _refer_to_repeats(
    answers: Mapping[str, Sequence[Effect | Quantity]], entries: Mapping[str, list[dict[str, Any]]]
) -> None:
    """Put `same_as` in place of each pair of models, or list of strata, that was written before."""
    first: dict[object, str] = {}
    for key, group in answers.items():
        for number, (answer, entry) in enumerate(zip(group, entries[key], strict=True)):
            place = f"{key}[{number}]"
            if answer.certificate:
                models = tuple(map(id, answer.certificate.models))
                if first.setdefault(models, place) != place:
                    entry["certificate"] = {"same_as": first[models]}
            gaps = answer.violations.gaps if isinstance(answer, Effect) else ()
            if gaps and first.setdefault(gaps, place) != place:
                entry["violations"] = entry["violations"] | {"cells": {"same_as": first[gaps]}}
            needs = entry.get("needs") and (refuted := _refuted(answer)) and refuted.needs
            if needs and first.setdefault(needs, place) != place:
                entry["needs"] = {"same_as": first[needs]}
