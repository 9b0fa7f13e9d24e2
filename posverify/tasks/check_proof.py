"""The proof of a result of `check`, and the kernel's word on each of its entries."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, tee, zip_longest
from math import inf, prod
from typing import TYPE_CHECKING, Any, TypeVar

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.cell_by_cell import CellByCell, Derived
from posverify.decide.effect import Effect
from posverify.decide.evidence import CONSISTENCY, among_treated, evidence_for, is_complete, text_of
from posverify.decide.impossible import all_but
from posverify.errors import TooLarge
from posverify.estimate.quantities import Quantity, are_ordinary, sides_of, stratifier
from posverify.kernel import Refused, results
from posverify.kernel.language import Question, Terms
from posverify.kernel.results import AMONG, FORMAT, GROUPS
from posverify.language.query import Query
from posverify.models.definitions import definitions
from posverify.models.metering import FAULTS, TIME_LIMIT, metered
from posverify.models.pair import counted
from posverify.tasks.proofs import ALLOWANCE, STOPPED

if TYPE_CHECKING:
    from posverify.tasks.check_result import Check

A = TypeVar("A", Effect, Quantity)
Entry = dict[str, Any]
_DECIDED = ("identified", "not identifiable", "undefined")
#: The keys that a proof takes over from the result. The others have no proof, and stay out of it.
_KEPT = {"do", "outcome", "given", "mean", "versus", "verdict", "estimate", "bounds", "attained"}
_KEPT |= {"sharp", "formula", "route", "reason", "violations", "certificate"}
_NO_BOUNDS = {"bounds": [-inf, inf], "attained": None, "sharp": False}
_WITHOUT: dict[str, Entry] = {"bounds": _NO_BOUNDS, "formula": {"formula": None}}
#: What the allowance grows by for each entry, since the search's time does too.
_PER_ENTRY = 100
#: And the factor by which it grows where linear programs were solved.
_WITH_PROGRAMS = 3
#: Seconds that the kernel may take past the time limit, for what the searches finished.
_GRACE = 0.25
#: The share of a proof's time that is kept for verdicts alone, which cost far less than bounds.
_FOR_VERDICTS = 0.25


def passed(result: Check, deadline: Deadline) -> Check:
    """The result, with each verdict put to the kernel for as long as the allowance lasts."""
    answers = {group: list(getattr(result, group)) for group in GROUPS}
    steps = ALLOWANCE + _PER_ENTRY * sum(map(len, answers.values()))
    steps *= _WITH_PROGRAMS if any(a.ends for group in answers.values() for a in group) else 1
    if not result.table or result.table.codes.size <= steps:
        with (
            suppress(TooLarge, OutOfTime, *FAULTS),
            metered(Deadline(deadline.remaining + _GRACE), steps),
        ):
            referee = _Referee(result, whole=False)
            for group in answers.values():
                for place, answer in enumerate(group):
                    if answer.verdict in _DECIDED:
                        group[place] = referee.judged(answer, _head(answer))
    return _with(result, answers, timeout=deadline.seconds)


def proved(result: Check, deadline: Deadline) -> tuple[Check, str]:
    """The result after the kernel has seen all of it, bounds included, and its proof as JSON."""
    referee, written = _Referee(result, whole=True), result.to_dict()
    answers = {group: list(getattr(result, group)) for group in GROUPS}
    entries = {g: [{k: e[k] for k in e if k in _KEPT} for e in written[g]] for g in GROUPS}
    referee.proof |= {"asked": result.asked, **entries}
    for name, group in answers.items():
        for place, entry in enumerate(entries[name]):
            group[place] = referee.proved(group[place], entry, written[name][place], deadline)
    return _with(result, answers), json.dumps(referee.proof, default=_plain)


def _with(result: Check, answers: dict[str, list[Any]], **more: Any) -> Check:
    changed: Any = {group: answers[group] or getattr(result, group) for group in GROUPS}
    return replace(result, **changed, **more)


def _plain(option: Any) -> Any:
    """An argument of `check` that JSON has no type for, such as a range or an array of cuts."""
    return list(option) if isinstance(option, Iterable) else str(option)


def _head(answer: Effect | Quantity) -> Entry:
    """The part of an entry that its verdict rests on, but for the pair."""
    entry: Entry = {"do": answer.do, "outcome": answer.outcome, "given": answer.given}
    entry |= {"verdict": answer.verdict, "estimate": answer.estimate, **_NO_BOUNDS}
    if isinstance(answer, Quantity):
        return entry | {"mean": answer.mean, "versus": answer.versus}
    cells = list(answer.violations.listed()) if answer.shown == "covers the rows" else []
    formula = answer.formula and text_of(answer.formula) if answer.verdict == "identified" else None
    return entry | {"formula": formula, "violations": {"cells": cells}}


def _effects(result: Check) -> Sequence[Effect]:
    return result.effects or [effect for mean in result.means for effect in _parts(mean)]


def queries_of(result: Check) -> list[Query]:
    """Queries with exactly the result's cells. With `versus`, its own query is not enough."""
    query, levels = result.query, dict.fromkeys(effect.cell.do for effect in _effects(result))
    if type(query) is Query and not query.ranging and len(levels) == 1:
        return [query]
    own = {cell.do for cell in query.cells(result.domains)}
    if own == levels.keys():
        return [query]
    from posverify.language.counterfactual import query_of

    first = [query] * (own <= levels.keys())
    others = (do for do in levels if not (first and do in own))
    return first + [query_of(query.outcome, do, query.given) for do in others]


class _Referee:
    """Puts entries to the kernel. With `whole`, they go into a file, with their bounds."""

    def __init__(self, result: Check, whole: bool) -> None:
        self.result, self.whole, self.with_bounds = result, whole, whole
        # Where a formula needs a model, the table lacks some nodes.
        uncounted = set(result.graph.nodes).difference(result.domains)
        self.graph = result.graph.hide(uncounted) if uncounted else result.graph
        effects = _effects(result)
        self.proof: Entry = {"format": FORMAT, "call": "check", "graph": str(self.graph)}
        if whole:
            query, *arms = map(str, queries_of(result))
            self.proof |= {"query": query, "arms": arms}
        self.proof |= {"domains": {name: list(values) for name, values in result.domains.items()}}
        self.proof |= {"impossible": list(map(dict, result.impossible))}
        self.proof |= {"monotone": list(map(list, result.monotone))}
        self.proof |= {"fit": result.fit and {"distance": result.fit.distance}}
        self.proof |= {"table": counted(result.table)} if result.table else {}
        self.proof |= {"network": result.network.to_dict()} if result.network else {}
        unusual = [effect for effect in effects if type(effect.cell) is not Query]
        formulas = [e.formula for e in unusual if e.formula and e.verdict == "identified"]
        self.proof["definitions"] = definitions([e.cell for e in unusual], formulas, result.domains)
        if result.basis == "declared support" and any(map(_needs_numbers, effects)):
            most = limits.RANDOM_WEIGHTS if whole else ALLOWANCE // 100
            self.proof["random weights"] = prod(map(len, result.domains.values())) <= most
        self._can_count = result.basis != "declared support" or self.proof.get("random weights")
        #: The cells whose verdicts were accepted.
        self._accepted: set[object] = set()

    @cached_property
    def _kernel(self) -> results.Check:
        return results.Check(self.proof)

    def proved(self, answer: A, entry: Entry, written: Entry, deadline: Deadline) -> A:
        """Fill in an entry of the file. Once time is short, only its verdict is proved."""
        entry |= {"evidence": [], "given_evidence": [], "unproved": True}
        populations = [name for name in AMONG if written.get(name)]
        early = (
            deadline.less(_FOR_VERDICTS * deadline.seconds) if deadline.seconds < inf else deadline
        )
        for limit in [early, deadline] if self.with_bounds else [deadline]:
            try:
                with suppress(TooLarge), metered(limit):
                    limit.check()
                    answer = self.judged(answer, entry) if "unproved" in entry else answer
                    for name in populations if self.with_bounds else ():
                        self._add_population(answer, entry, name, written[name])
                break
            except OutOfTime:
                self.with_bounds = False
                self.proof |= STOPPED
        for name in populations:
            if name not in entry:
                entry.setdefault("left out", []).append(name)
        checked = answer.checked and "unproved" not in entry
        entry |= {"verdict": answer.verdict, "estimate": answer.estimate, "checked": checked}
        return answer

    def judged(self, answer: A, entry: Entry) -> A:
        """The answer as the kernel leaves it. The entry gains its evidence."""
        fault = self._settle(entry, self._attempts(answer))
        if answer.verdict not in _DECIDED:
            return answer
        if not fault:
            self._accepted.add(answer.cell if isinstance(answer, Effect) else None)
        elif isinstance(fault, Refused) and self._should_pass(answer):
            reason = (
                f"the kernel refused the proof of '{answer.verdict}' ({fault}). This is a fault in "
                "posverify; please report it"
            )
            return replace(answer, verdict="unknown", estimate=None, reason=reason, checked=False)
        return replace(answer, checked=not fault)

    def _settle(self, entry: Entry, attempts: Iterable[Entry]) -> Exception | None:
        """Keep the first evidence that proves all of the entry, or else the most of it."""
        lacking: list[list[str]] = [[], *[["bounds"]] * self.whole]
        lacking += [["formula", *parts] for parts in lacking if entry.get("formula")]
        first = None
        for parts, own in zip(lacking, tee(attempts, len(lacking)), strict=True):
            less = {key: value for part in parts for key, value in _WITHOUT[part].items()}
            for attempt in own:
                if fault := self._fault(entry | attempt | less):
                    first = first or fault
                    continue
                if "bounds" in parts:  # The stated bounds are widened to those that are proved.
                    low, high = self._kernel.ranges[Question.of(entry, self._kernel.defined)]
                    ends = [*entry["bounds"], float(low), float(high)]
                    less["bounds"] = [min(ends), max(ends)]
                entry |= attempt | less | ({"left out": [*parts]} if parts else {})
                entry.pop("unproved", None)
                return None
        return first

    def _fault(self, entry: Entry) -> Exception | None:
        try:
            with self._undone_on_failure(entry):
                self._kernel.entry(entry)
        except FAULTS as fault:
            return fault
        return None

    @contextmanager
    def _undone_on_failure(self, entry: Entry) -> Iterator[None]:
        """What a failed attempt proved on the way is forgotten: the next may give another value."""
        kernel = self._kernel
        question = Question.of(entry, kernel.defined)
        events = [side._replace(outcome=side.given, given=Terms()) for side in question.sides()]
        touched = {question, *question.sides(), *question.cells(kernel.domains), *events}
        ranges = {one: kernel.ranges[one] for one in touched if one in kernel.ranges}
        unsure = touched - kernel.possible
        try:
            yield
        except BaseException:
            for one in touched:
                kernel.ranges.pop(one, None)
            kernel.ranges |= ranges
            kernel.possible -= unsure
            kernel.reached.pop(question, None)
            raise

    def _should_pass(self, answer: Effect | Quantity) -> bool:
        """Whether the kernel has a rule for all that the verdict rests on."""
        reached = answer.ends and answer.ends.reached
        if self.result.monotone and answer.certificate and not reached:
            return False  # It can see that models are monotone only in the programs' own form.
        if answer.certificate or (answer.ends and are_ordinary(sides_of(answer))):
            return True
        if isinstance(answer, Quantity) and answer.ends:
            return False
        if isinstance(answer, Effect):
            return is_complete(answer) and (self._can_count or not _needs_numbers(answer))
        return all(effect.cell in self._accepted for effect in _parts(answer))

    def _attempts(self, answer: Effect | Quantity) -> Iterator[Entry]:
        """Evidence for all that the entry states, and then for its verdict alone."""
        ends, pair, bounds = answer.ends, answer.certificate, self.with_bounds
        shown = answer.shown if isinstance(answer, Effect) else self._shown(answer)
        bare: Entry = {"evidence": [], "given_evidence": [], "shown": shown}
        if not bounds and answer.verdict == "not identifiable" and ends and ends.reached:
            # The pair's own two models are far quicker to check in the form that the programs use.
            yield bare | {"evidence": [self._dual(answer, False)]}
        bare |= {"certificate": pair.written} if pair and not self.whole else {}
        deciding = answer.verdict in _DECIDED and (self.result.monotone or not pair)
        for duals in [[self._dual(answer)], []] if ends and (bounds or deciding) else [[]]:
            for own, given in self._evidence(answer):
                yield bare | {"evidence": own + duals, "given_evidence": given}
        if bounds and answer.verdict != "identified":
            yield bare

    def _dual(self, answer: Effect | Quantity, limits: bool = True) -> Entry:
        if "programs" not in self.proof:
            self.proof["programs"] = answer.ends.programs.to_dict()
        return {"rule": "dual", **answer.ends.to_dict(limits)}

    def _evidence(self, answer: Effect | Quantity) -> Iterator[tuple[list[Entry], list[Entry]]]:
        if isinstance(answer, Effect) and answer.route == "by strata":
            yield from self._on_all_strata(answer) if self._can_count else [([], [])]
        elif isinstance(answer, Effect):
            yield from evidence_for(answer, self.graph, self.with_bounds)
        elif answer.forced:
            yield [{"rule": "equal sides"}], []
        elif self.result.effects or answer.versus:
            yield [], []
        else:
            # The result does not list the cells of this mean, so their evidence goes with it.
            order = {value: n for n, value in enumerate(self.result.domains[answer.mean or ""])}
            effects = sorted(_parts(answer), key=lambda e: order[e.outcome[answer.mean or ""]])
            ways = [evidence_for(effect, self.graph, self.with_bounds) for effect in effects]
            way: list[Any] = [None] * len(effects)
            for latest in zip_longest(*ways):
                way = [new or old for new, old in zip(latest, way, strict=True)]
                cells = [
                    own + ([self._dual(effect)] if effect.ends else [])
                    for effect, (own, _) in zip(effects, way, strict=True)
                ]
                yield [{"rule": "parts", "cells": cells}], max((g for _, g in way), key=len)

    def _on_all_strata(self, effect: Effect) -> Iterator[tuple[list[Entry], list[Entry]]]:
        """The search derived one stratum for all. The kernel needs the whole support derived."""
        graph = self.graph.subgraph(self.graph.ancestors(effect.cell.variables))
        domains = {name: self.result.domains[name] for name in graph.nodes}
        patterns = [dict(cell) for cell in self.result.impossible if cell.keys() <= domains.keys()]
        reasoner = CellByCell(graph, all_but(domains, patterns), TIME_LIMIT.get())
        route = reasoner.identify(effect.cell)
        given = reasoner.given_is_possible(effect.cell) if effect.given else None
        yield from evidence_for(replace(effect, source=route, given_source=given), graph, False)

    def _shown(self, quantity: Quantity) -> str:
        low, high = quantity.attained or (0, 0)
        if low < high and not self.result.fit:
            return "same distribution"
        loose = any(effect.shown == "covers the rows" for effect in _parts(quantity))
        return "covers the rows" if loose else "same support"

    def _add_population(self, contrast: Any, entry: Entry, name: str, written: Entry) -> None:
        """The contrast among the treated or among the compliers, which has its own question."""
        part, cells = getattr(contrast, name), _parts(contrast)
        own = {key: entry[key] for key in ("do", "versus", "outcome", "mean", "given")}
        own |= {key: value for key, value in written.items() if key in _KEPT}
        attempt: Entry = {"evidence": [self._dual(part)] if part.ends else [], "given_evidence": []}
        if name == "compliers":
            own["among"] = self._compliers(contrast)
        else:
            own["given"], attempt["given_evidence"] = contrast.given | contrast.do, [CONSISTENCY]
            if route := stratifier(contrast.sides):
                items = [[among_treated(route, effect.cell, contrast.do)] for effect in cells]
                attempt["evidence"].insert(0, {"rule": "parts", "cells": items})
        # With no models of its own, it may be refuted by the pair of one of its cells.
        refuted = cells if part.verdict == "not identifiable" else ()
        pairs = ((effect.certificate, effect.shown) for effect in refuted if effect.certificate)
        others = (attempt | {"certificate": p.written, "shown": shown} for p, shown in pairs)
        if not self._settle(own, chain([attempt], others)):
            entry[name] = own

    def _compliers(self, contrast: Quantity) -> list[list[dict[str, str]]]:
        from posverify.bounds.monotone import compliers

        result, levels = self.result, [side.effects[0].do for side in contrast.sides]
        outcomes = _parts(contrast)[0].cell.outcomes
        people = compliers(result.graph, result.domains, result.monotone, levels, outcomes)
        assert people
        ((((_, worlds),), _),) = people.ratios
        return [[dict(event), dict(do)] for do, event in worlds]


def _needs_numbers(effect: Effect) -> bool:
    """Whether its proof compares values, which on a declared support takes random weights."""
    by_cells = isinstance(effect.source, Derived) or isinstance(effect.given_source, Derived)
    by_value = effect.route in ("consistency", "by strata") or type(effect.cell) is not Query
    return by_cells or (by_value and effect.verdict == "identified")


def _parts(quantity: Quantity) -> Sequence[Effect]:
    return [effect for side in quantity.sides for effect in side.effects]
