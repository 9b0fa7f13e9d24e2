"""What may be said of a table's people, when no group smaller than a threshold may be described."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, floor, log10
from typing import TypeVar

import numpy as np

from posverify.decide.effect import Effect
from posverify.decide.sampled import Bounds, Group, Modelled, Positivity
from posverify.decide.violations import count_text, percent
from posverify.estimate.quantities import Quantity
from posverify.language import terms as t
from posverify.models.table import Table, tally
from posverify.tasks.check_result import Check

Answer = TypeVar("Answer", Effect, Quantity)

#: A cell, a number or a quoted value, in free text.
_QUOTES_DATA = re.compile(r"""=|(?<!\w)[\d'"]""")


@dataclass(frozen=True, eq=False)
class Disclosure:
    """The parts of a result that describe nobody or at least `least` people. 1 allows them all."""

    whole: Check
    least: int = 1
    _heads: dict[tuple[str, ...], Table] = field(default_factory=dict, init=False)

    @property
    def guarded(self) -> bool:
        return self.least > 1 and self.whole.table is not None

    @property
    def _arms(self) -> list[Effect | Quantity]:
        return [*self.whole.leading, *self.whole.means]

    @cached_property
    def searches(self) -> list[Positivity]:
        """What was found of positivity, for each setting of the treatments."""
        return [a.positivity for a in self._arms if a.positivity]

    @cached_property
    def models(self) -> list[Modelled]:
        return [a.modelled for a in self._arms if a.modelled]

    @cached_property
    def has_people(self) -> bool:
        """False for an exact distribution, which has one row for each cell and no people."""
        table, source = self.whole.table, self.whole.source
        if table is None or source is None:
            return False
        if self.whole.sampling or self._counted or source.continuous:
            return True
        return bool(source.sample(source.nodes).rows.sum() > len(table.codes))

    @property
    def _counted(self) -> bool:
        """Whether the weights count people. If not, each row is one person."""
        table, sampling = self.whole.table, self.whole.sampling
        return (
            sampling.weighting == "counts"
            if sampling
            else bool(table and table.people(1) is not None)
        )

    def heads(self, names: tuple[str, ...]) -> Table | None:
        """The people at each setting of these discrete variables, if that is known."""
        table, source = self.whole.table, self.whole.source
        if not (self.has_people and table and source):
            return None
        if self._counted and {*names} <= table.domains.keys():
            return table.select(names)
        if not {*names} <= {*source.nodes} - source.continuous:
            return None
        if names not in self._heads:
            sample = source.sample(names or self.whole.query.treatments[:1])
            codes = np.array([sample.codes[name] for name in names], int).reshape(-1, len(sample)).T
            known, domains = (codes >= 0).all(axis=1), {n: sample.domains[n] for n in names}
            people = (sample.mass if self._counted else sample.rows)[known].astype(int)
            cells = tally(codes[known], [*map(len, domains.values())], people)
            self._heads[names] = Table(domains, *cells)
        return self._heads[names]

    def count(self, values: Mapping[str, str]) -> int | None:
        """How many people have all these values, if that is known."""
        heads = self.heads(names := tuple(values))
        weight = int(heads.marginal(names).get(tuple(values.values()), 0)) if heads else 0
        return heads.people(weight) if heads else None

    def is_small(self, people: float | None) -> bool:
        return self.guarded and people is not None and 0 < people < self.least

    def allows(self, values: Mapping[str, str]) -> bool:
        """Whether to name a setting. One that is empty may still name a value that few have."""
        parts = [values, *({name: value} for name, value in values.items())]
        return not self.guarded or not any(self.is_small(self.count(part)) for part in parts)

    def values(self, name: str) -> list[str]:
        """A variable's values that may be named."""
        return [value for value in self.whole.domains.get(name, ()) if self.allows({name: value})]

    def amount(self, people: int | None, share: float | None = None, given: bool = False) -> str:
        """Such as `172 people, 8.6% of the population`. A share may be of those `given`."""
        everyone = (self.count({}) or 0) if self.guarded else 0
        if self.is_small(round((share or 0) * everyone, 3) if people is None else people):
            return f"fewer than {self.least} people"
        parts = [] if people is None else [count_text(people, "person", "people")]
        whole = "those with the given values" if given else "the population"
        return ", ".join(parts if share is None else [*parts, f"{percent(share)} of {whole}"])

    def groups(self, groups: Iterable[Group]) -> list[Group]:
        """Each group once, unless it is small, and without the values that few have."""

        def named(group: Group) -> Group:
            where = dict(group.where)
            for name, condition in group.where.items():
                if "in" in condition:
                    shown = (v if self.allows({name: v}) else "…" for v in condition["in"])
                    where[name] = {"in": list(dict.fromkeys(shown))}
            return replace(group, where=where)

        distinct = {str(group): group for group in groups}.values()
        large = (group for group in distinct if not self.is_small(group.people))
        return [named(group) for group in large if self.allows(group.treatment)]

    def allows_formula(self, formula: t.Node) -> bool:
        terms = (n.event + n.given for n in t.postorder(formula) if isinstance(n, t.Prob))
        return all(self.allows(dict(x for x in xs if isinstance(x, t.Fixed))) for xs in terms)

    def allows_text(self, text: str) -> bool:
        """Free text cannot be counted, so any that may quote the data is withheld."""
        if not (self.guarded and self.has_people):
            return True
        rare = (value for value in self._rare_words if value in text)
        named = (re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) for value in rare)
        return not _QUOTES_DATA.search(text) and not any(named)

    @cached_property
    def _rare_words(self) -> set[str]:
        columns = self.whole.domains.items()
        return {v for n, vs in columns for v in vs if v[:1].isalpha() and not self.allows({n: v})}

    @cached_property
    def result(self) -> Check:
        """The result without the answers about few people, or text that quotes data."""
        if not self.guarded:
            return self.whole
        kinds = ("effects", "contrasts", "means", "mean_contrasts")
        kept = {kind: [*filter(None, map(self._kept, getattr(self.whole, kind)))] for kind in kinds}
        return replace(self.whole, notes=list(filter(self.allows_text, self.whole.notes)), **kept)  # type: ignore[arg-type]

    def _kept(self, answer: Answer | None) -> Answer | None:
        if answer is None:
            return None
        # The chance of an outcome with two values is a rate, however rare one of them is.
        outcome = {n: v for n, v in answer.outcome.items() if len(self.whole.domains[n]) > 2}
        given, versus = answer.given, getattr(answer, "versus", None) or {}
        settings = [outcome, given, answer.do | given, versus | given]
        if not all(map(self.allows, settings)):
            return None
        if isinstance(answer, Effect):
            return answer
        among = (self.count(answer.given) or 0) * (answer.share or 0)
        if self.is_small(round(among)) or (answer.mean and self._shows_an_extreme(answer)):
            return None
        if answer.mean and self._rare_extremes:
            model = answer.modelled and replace(
                answer.modelled, bounds=_coarse(answer.modelled.bounds)
            )
            attained = answer.attained and _coarse(answer.attained)
            answer = replace(
                answer, bounds=_coarse(answer.bounds), attained=attained, modelled=model
            )
        treated, overlap, compliers = map(
            self._kept, (answer.treated, answer.overlap, answer.compliers)
        )
        return replace(answer, treated=treated, overlap=overlap, compliers=compliers)

    def _shows_an_extreme(self, answer: Quantity) -> bool:
        """Bounds on a mean that say nothing are the least and the greatest outcome of anyone."""
        parts = (
            [answer.modelled] if answer.verdict == "needs a model" else [answer, answer.modelled]
        )
        ends = [end for part in parts if part for end in part.bounds]
        ends += [e for p in parts if p and p.interval for e in (p.interval.low, p.interval.high)]
        return bool(np.isclose(np.c_[ends], self._rare_extremes, rtol=1e-9, atol=0).any())

    @cached_property
    def _rare_extremes(self) -> list[float]:
        source, name = self.whole.source, self.whole.query.outcomes[0]
        if not (self.has_people and source and name in source.nodes):
            return []
        sample = source.sample([name])
        numbers = sample.numbers.get(name, np.zeros(len(sample)))
        people = sample.mass if self._counted else sample.rows
        ends = np.nanmin(numbers), np.nanmax(numbers)
        return [x for x in ends if self.is_small(people[numbers == x].sum())]


def _coarse(bounds: Bounds) -> Bounds:
    """Rounded outwards, since the exact width of a mean's bounds tells the outcome's range."""
    low, high = bounds
    step = 10.0 ** (floor(log10(high - low)) - 1) if high > low else 0
    return (floor(low / step) * step, ceil(high / step) * step) if step else bounds
