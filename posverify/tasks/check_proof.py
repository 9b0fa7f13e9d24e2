"""The proof of a result of `check`, and the kernel's word on each of its entries."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect
from posverify.decide.evidence import evidence_for, is_complete
from posverify.errors import TooLarge
from posverify.estimate.quantities import Quantity
from posverify.kernel import Refused, results
from posverify.kernel.results import DAMAGED, FORMAT
from posverify.language.query import Query
from posverify.models.metering import metered
from posverify.models.pair import counted
from posverify.tasks.proofs import ALLOWANCE

if TYPE_CHECKING:
    from posverify.tasks.check_result import Check

A = TypeVar("A", Effect, Quantity)
GROUPS = ("effects", "contrasts", "means", "mean_contrasts")
_DECIDED = ("identified", "not identifiable", "undefined")
_POPULATIONS = ("treated", "compliers")
#: What the allowance grows by for each entry, since the search's time does too.
_PER_ENTRY = 100
#: Seconds that the kernel may take past the time limit, for what the searches finished.
_GRACE = 0.25


def passed(result: Check, deadline: Deadline) -> Check:
    """The result, with each verdict put to the kernel for as long as the allowance lasts."""
    answers = {group: list(getattr(result, group)) for group in GROUPS}
    steps = ALLOWANCE + _PER_ENTRY * sum(map(len, answers.values()))
    if result.table and result.table.codes.size > steps:
        return result
    with (
        suppress(TooLarge, OutOfTime, Refused, *DAMAGED),
        metered(Deadline(deadline.remaining + _GRACE), steps),
    ):
        referee = _Referee(result, whole=False)
        for lemma in _lemmas(result):
            referee.judged(lemma, _head(lemma))
        for group in answers.values():
            for place, answer in enumerate(group):
                if answer.verdict in _DECIDED:
                    group[place] = referee.judged(answer, _head(answer))
    return _with(result, answers)


def proved(result: Check) -> tuple[Check, str]:
    """The result after the kernel has seen all of it, bounds included, and its proof as JSON."""
    with metered(Deadline()):
        referee = _Referee(result, whole=True)
    written, lemmas = result.to_dict(), _lemmas(result)
    entries = {"lemmas": [lemma.to_dict() for lemma in lemmas]} | {g: written[g] for g in GROUPS}
    referee.proof |= {"asked": result.asked, **entries}
    answers = {"lemmas": lemmas} | {group: list(getattr(result, group)) for group in GROUPS}
    for name, group in answers.items():
        for place, entry in enumerate(entries[name]):
            with suppress(TooLarge), metered(Deadline()):
                group[place] = referee.judged(group[place], entry)
            entry |= {key: getattr(group[place], key) for key in ("verdict", "estimate", "checked")}
            if entry["verdict"] in _DECIDED and not entry["checked"]:
                entry["unproved"] = True
    return _with(result, answers), json.dumps(referee.proof, default=_plain)


def _with(result: Check, answers: dict[str, list[Any]]) -> Check:
    changed: Any = {group: answers[group] or getattr(result, group) for group in GROUPS}
    return replace(result, **changed)


def _plain(option: Any) -> Any:
    """An argument of `check` that JSON has no type for, such as a range or an array of cuts."""
    return list(option) if isinstance(option, Iterable) else str(option)


def _lemmas(result: Check) -> list[Effect]:
    """The cells behind the means, where the result does not list them."""
    sides = (side for mean in result.means for side in mean.sides)
    return [] if result.effects else [effect for side in sides for effect in side.effects]


def _head(answer: Effect | Quantity) -> dict[str, Any]:
    """The part of an entry that its verdict rests on."""
    entry: dict[str, Any] = {"do": answer.do, "outcome": answer.outcome, "given": answer.given}
    entry |= {"verdict": answer.verdict, "estimate": answer.estimate, "bounds_checked": False}
    entry |= {"certificate": answer.certificate and answer.certificate.written}
    if isinstance(answer, Quantity):
        return entry | {"mean": answer.mean, "versus": answer.versus}
    cells = list(answer.violations.listed()) if answer.shown == "covers the rows" else []
    formula = str(answer.formula) if answer.formula and answer.verdict == "identified" else None
    return entry | {"formula": formula, "violations": {"cells": cells}}


class _Referee:
    """With `whole`, the bounds are put to the kernel as well as the verdicts."""

    def __init__(self, result: Check, whole: bool) -> None:
        self.result, self.whole = result, whole
        # Where a formula needs a model, the table lacks some nodes.
        uncounted = set(result.graph.nodes).difference(result.domains)
        self.graph = result.graph.hide(uncounted) if uncounted else result.graph
        domains = {name: list(values) for name, values in result.domains.items()}
        self.proof: dict[str, Any] = {"format": FORMAT, "call": "check", "graph": str(self.graph)}
        self.proof |= {"query": str(result.query), "domains": domains}
        self.proof |= {"impossible": list(map(dict, result.impossible))}
        self.proof |= {"monotone": list(map(list, result.monotone))}
        self.proof |= {"fit": result.fit and result.fit.to_dict()}
        self.proof |= {"table": counted(result.table)} if result.table else {}
        self.proof |= {"network": result.network.to_dict()} if result.network else {}
        self._kernel = results.Check(self.proof)
        #: The cells whose verdicts were accepted.
        self._accepted: set[object] = set()

    def judged(self, answer: A, entry: dict[str, Any]) -> A:
        """The answer as the kernel leaves it. The entry gains its evidence."""
        if type(self.result.query) is not Query:
            entry["unproved"] = True
            return answer
        for attempt in self._attempts(answer, entry):
            if not (fault := self._fault(entry | attempt)):
                break
        entry |= attempt
        if answer.verdict not in _DECIDED:
            return answer
        if not fault:
            self._accepted.add(answer.cell if isinstance(answer, Effect) else None)
            return replace(answer, checked=True)
        if isinstance(fault, Refused) and self._should_pass(answer):
            reason = (
                f"the kernel refused the proof of '{answer.verdict}' ({fault}). This is a fault in "
                "posverify; please report it"
            )
            return replace(answer, verdict="unknown", estimate=None, reason=reason, checked=False)
        return replace(answer, checked=False)

    def _fault(self, entry: dict[str, Any]) -> Exception | None:
        try:
            self._kernel.entry(entry)
        except (Refused, *DAMAGED) as fault:
            return fault
        return None

    def _should_pass(self, answer: Effect | Quantity) -> bool:
        """Whether the kernel has a rule for all that the verdict rests on."""
        if answer.certificate or answer.ends:
            return True
        if isinstance(answer, Effect):
            return is_complete(answer)
        return all(e.cell in self._accepted for e in _parts(answer))

    def _attempts(self, answer: Effect | Quantity, entry: dict[str, Any]) -> Iterator[Any]:
        """Evidence for all that the entry states, and if that fails, for its verdict alone."""
        ends, alone = answer.ends, {"bounds_checked": False}
        if self.whole:
            parts = {name: getattr(answer, name) for name in _POPULATIONS if entry.get(name)}
            among = {n: entry[n] | {"dual": self._dual(p)} for n, p in parts.items() if p.ends}
            yield self._evidence(answer, True, ends and self._dual(answer)) | among
        elif answer.verdict == "not identifiable" and ends and ends.reached:
            # The pair's own two models are far quicker to check in the form that the programs use.
            yield self._evidence(answer, False, self._dual(answer, False)) | {"certificate": None}
        needed = (
            ends and answer.verdict in _DECIDED and (self.result.monotone or not answer.certificate)
        )
        yield self._evidence(answer, False, needed and self._dual(answer)) | alone

    def _dual(self, answer: Effect | Quantity, limits: bool = True) -> Any:
        if "programs" not in self.proof:
            self.proof["programs"] = answer.ends.programs.to_dict()
        return {"rule": "dual", **answer.ends.to_dict(limits)}

    def _evidence(self, answer: Effect | Quantity, with_bounds: bool, dual: Any) -> dict[str, Any]:
        duals = [dual] if dual else []
        if isinstance(answer, Effect):
            own, given = evidence_for(answer, self.graph, with_bounds)
            own = [] if answer.route == "bounds" else own
            return {"evidence": own + duals, "given_evidence": given, "shown": answer.shown}
        idle = answer.verdict == "identified" and answer.reason and not answer.ends
        loose = any(effect.shown == "covers the rows" for effect in _parts(answer))
        shown = "covers the rows" if loose else "same support"
        if answer.attained and answer.attained[0] < answer.attained[1] and not self.result.fit:
            shown = "same distribution"
        return {"evidence": [{"rule": "equal sides"}] if idle else duals, "shown": shown}


def _parts(quantity: Quantity) -> Sequence[Effect]:
    return [effect for side in quantity.sides for effect in side.effects]
