"""The steps behind a district's facts, and the few of them that one conclusion rests on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.models.metering import TIME_LIMIT
from posverify.models.table import Array
from posverify.smt.sat import refutation

if TYPE_CHECKING:
    from posverify.decide.c_factors import District

Members = frozenset[str]
Index = tuple[int, ...]
Shows = Literal["zero", "positive", "value"]
Fact = tuple[Shows, Members, Index]
_MOST_CLAUSES = 300_000


class Equation(NamedTuple):
    """A rule of the kernel, for a set of nodes and one of its members."""

    rule: Literal["Theorem 5.1", "sum", "consistency", "forced", "refutation"]
    members: Members
    name: str


class CellStep(NamedTuple):
    """Some cells of Q[part] were learnt, each from the equation at a setting that `where` marks."""

    equation: Equation
    shows: Shows
    part: Members
    #: A mask of the cells, and a mask of the settings. Or one cell, and one setting.
    cells: Array | Index
    where: Array | Index

    def has(self, cell: Index) -> bool:
        return cell == self.cells if isinstance(self.cells, tuple) else bool(self.cells[cell])

    def setting(self, cell: Index) -> Index:
        if isinstance(self.cells, tuple) or isinstance(self.where, tuple):
            return tuple(self.where)
        own = np.zeros_like(self.cells)
        own[cell] = True
        return tuple(np.argwhere(own & self.where)[0].tolist())


def steps_for(district: District, wanted: Iterable[Fact], count: int) -> list[dict[str, Any]]:
    """The steps, among the first `count`, that lead to these facts, as the kernel reads them."""
    needed: dict[tuple[Shows, Members], set[Index]] = {}

    def need(facts: Iterable[Fact]) -> None:
        for shows, part, cell in facts:
            needed.setdefault((shows, part), set()).add(cell)

    need(wanted)
    found = []
    for place in reversed(range(count)):
        step = district.steps[place]
        waiting = needed.get((step.shows, step.part), set())
        for cell in sorted(filter(step.has, waiting)):
            waiting.remove(cell)
            rule, members, name = step.equation
            at = step.setting(cell)
            written: dict[str, Any] = {"rule": rule, "members": sorted(members), "v": name}
            written |= {"at": district.values(at), "cell": sorted(step.part), "shows": step.shows}
            if rule == "refutation":
                premises = _Refutation(district, district.steps[:place], (step.shows, members, at))
                written |= premises.to_dict()
                need(premises.used)
            else:
                need(_read_by(district, step, at))
            found.append(written)
    return found[::-1]


def _read_by(district: District, step: CellStep, at: Index) -> Iterator[Fact]:
    """All that a step may have used. Some of it was not known then, and is never found."""
    rule, members, name = step.equation
    axis, sets = district.axes.index(name), [members, members - {name}]
    line = [(*at[:axis], v, *at[axis + 1 :]) for v in range(len(district.table.domains[name]))]
    kinds: tuple[Shows, ...] = ("zero", "value" if step.shows == "value" else "positive")
    for subset, setting in product(sets, line if rule == "sum" else [at]):
        yield from ((kind, *cell) for cell in district.cells(subset, setting) for kind in kinds)
    for setting in line if rule == "forced" else ():
        unmoved = members.difference(district.graph.children[name])
        yield from (("zero", *cell) for cell in district.cells(unmoved, setting))
    if step.shows == "zero" and isinstance(step.cells, tuple):
        yield "value", step.part, step.cells


class _Refutation:
    """The SAT solver's proof of one cell's sign, from the signs that the table shows directly."""

    def __init__(self, district: District, earlier: Sequence[CellStep], goal: Fact) -> None:
        self.district, graph = district, district.graph
        self.members = graph.district(goal[1])
        self.causes = [group for group in graph.confounders if group[0] in self.members]
        self.facts: list[Fact] = [
            (s.shows, s.part, tuple(cell))
            for s in earlier
            if s.equation.rule == "Theorem 5.1" and not isinstance(s.cells, tuple)
            if s.shows == "zero" or s.part == self.members
            for cell in np.argwhere(s.cells).tolist()
        ]
        self.supposed: Fact = ("zero" if goal[0] == "positive" else "positive", *goal[1:])
        self.used: list[Fact] = []

    def to_dict(self) -> dict[str, Any]:
        """Try more and more of the positive cells, since the clauses grow with their number."""
        seen = [fact for fact in self.facts if fact[0] == "positive"]
        zeros = [fact for fact in self.facts if fact[0] == "zero"]
        for stride in (256, 64, 16, 8, 4, 3, 2, 1):
            if stride > 1 and stride >= len(seen):
                continue
            premises = list(self._premises([*seen[::stride], self.supposed, *zeros]))
            if found := refutation([*map(self._clauses, premises)], TIME_LIMIT.get(Deadline())):
                kept = [premises[number] for number in found[0]]
                self.used = [fact for fact, _ in kept if fact[0] != "value"]
                return self._written(kept, found[1])
        raise TooLarge("the solver's proof of a cell's sign was not found again")

    def _premises(self, facts: list[Fact]) -> Iterator[tuple[Fact, tuple[int, ...]]]:
        """Each fact at each setting of the latents. The kind `value` says that a node has one."""
        count, total = sum(fact[0] == "positive" for fact in facts), 0
        facts = sorted(facts, key=lambda fact: fact[0])
        for name in sorted(self.members):
            shape = self.district.facts(alone := frozenset([name])).zero.shape
            sizes = [1 if a == name else n for a, n in zip(self.district.axes, shape, strict=True)]
            facts += [("value", alone, cell) for cell in product(*map(range, sizes))]
        for place, fact in enumerate(facts):
            spans = [range(1 if fact[1].isdisjoint(fed) else count) for fed in self.causes]
            for latents in product(*spans) if place >= count else [(place,) * len(spans)]:
                if (total := total + 1) > _MOST_CLAUSES:
                    raise TooLarge("the solver's proof of a cell's sign is too large to write")
                yield fact, latents

    def _clauses(self, premise: tuple[Fact, tuple[int, ...]]) -> list[list[tuple[object, bool]]]:
        (kind, members, at), latents = premise

        def atom(name: str, setting: Index) -> object:
            hidden = [u for u, fed in zip(latents, self.causes, strict=True) if name in fed]
            return *self.district.cells(frozenset([name]), setting), *hidden

        if kind == "positive":
            return [[(atom(name, at), True)] for name in sorted(members)]
        if kind == "zero":
            return [[(atom(name, at), False) for name in sorted(members)]]
        (name,) = members
        axis, size = self.district.axes.index(name), len(self.district.table.domains[name])
        return [[(atom(name, (*at[:axis], v, *at[axis + 1 :])), True) for v in range(size)]]

    def _written(
        self, kept: list[tuple[Fact, tuple[int, ...]]], lemmas: list[list[int]]
    ) -> dict[str, Any]:
        """The kernel names a latent's value by the place of the positive premise that it makes."""
        places = {u[0]: place for place, (fact, u) in enumerate(kept) if fact[0] == "positive"}
        premises = [
            [kind, sorted(part), self.district.values(at), [places.get(u, -1 - u) for u in latents]]
            for (kind, part, at), latents in kept
        ]
        return {"members": sorted(self.members), "premises": premises, "lemmas": lemmas}
