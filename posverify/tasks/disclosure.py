"""What may be said of a table's people, when no group smaller than a threshold may be described."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from math import ceil, floor, log10
from typing import Any

import numpy as np

from posverify.decide.effect import Effect
from posverify.decide.sampled import Bounds, Group, Modelled, Positivity
from posverify.decide.violations import count_text, percent, tidy
from posverify.estimate.quantities import Quantity
from posverify.language import terms as t
from posverify.language.printing import stated_text
from posverify.language.regimes import Range
from posverify.models.sample import Sample
from posverify.models.table import Array, Table, tally
from posverify.tasks.check_result import Check

Answer = Effect | Quantity

#: A cell, a number or a quoted value, in free text.
_QUOTES_DATA = re.compile(r"""=|(?<!\w)[\d'"]""")
_ROWS = re.compile(r"(?<![\w.,])(\d[\d,]*)(?: of (\d[\d,]*))? rows?\b")


@dataclass(frozen=True, eq=False)
class Disclosure:
    """The parts of a result that describe nobody or at least `least` people. 1 allows them all."""

    whole: Check
    least: int = 1
    _counts: dict[object, int] = field(default_factory=dict, init=False)

    @property
    def guarded(self) -> bool:
        """Whether a threshold applies. An exact distribution then loses only its certificates."""
        return self.least > 1 and self.whole.table is not None

    @property
    def protects(self) -> bool:
        return self.guarded and self.has_people

    @cached_property
    def searches(self) -> list[Positivity]:
        """What was found of positivity, for each setting of the treatments."""
        return [a.positivity for a in self._leading if a.positivity]

    @cached_property
    def models(self) -> list[Modelled]:
        return [a.modelled for a in self._leading if a.modelled]

    @property
    def _leading(self) -> list[Answer]:
        return [*self.whole.leading, *self.whole.means]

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
        if sampling := self.whole.sampling:
            return sampling.weighting == "counts"
        return bool(self.whole.table and self.whole.table.people(1) is not None)

    def _people(self, sample: Sample) -> Array:
        return sample.mass if self._counted else sample.rows

    @cached_property
    def _sample(self) -> Sample:
        """The rows that the table counts, with the columns that the query tests."""
        whole, source = self.whole, self.whole.source
        assert source and whole.table
        names = sorted({*whole.table.domains, *(term.name for term in self._ranges.values())})
        numeric = () if whole.effects else whole.query.outcomes
        return source.complete(source.sample(names, numeric), names)

    @cached_property
    def _heads(self) -> Table | None:
        if not self.has_people or self._counted:
            return self.whole.table if self.has_people else None
        sample, sizes = self._sample, [*map(len, self._sample.domains.values())]
        return Table(sample.domains, *tally(sample.columns(sample.domains), sizes, sample.rows))

    def heads(self, names: Sequence[str]) -> Table | None:
        """The people at each setting of these discrete variables, if that is known."""
        table = self._heads
        return table.select(names) if table and {*names} <= table.domains.keys() else None

    def count(self, values: Mapping[str, str]) -> int | None:
        """How many people have all these values, if that is known."""
        if self.has_people and not self._ranges.keys().isdisjoint(values.values()):
            return self._count_rows(values)
        if not (heads := self.heads(names := tuple(values))):
            return None
        return heads.people(float(heads.marginal(names).get(tuple(values.values()), 0)))

    @cached_property
    def _ranges(self) -> dict[str, Range]:
        terms: Sequence[object] = self.whole.query.terms
        return {term.value: term for term in terms if isinstance(term, Range)}

    def _count_rows(self, values: Mapping[str, str]) -> int:
        from posverify.estimate.rules import meeting

        if (key := frozenset(values.items())) not in self._counts:
            sample = self._sample
            events = [self._ranges.get(value) or t.Fixed(name, value) for name, value in key]
            # A rule is no value, and nobody has it.
            known = all(isinstance(x, Range) or x.value in sample.domains[x.name] for x in events)
            people = self._people(sample)[meeting(events, sample)].sum() if known else 0
            self._counts[key] = round(people)
        return self._counts[key]

    def is_small(self, people: float | None) -> bool:
        return self.guarded and people is not None and 0 < people < self.least

    def allows(self, values: Mapping[str, str]) -> bool:
        """Whether to name a setting. One that is empty may still name a value that few have."""
        if not self.protects:
            return True
        parts = [values, *({name: value} for name, value in values.items())]
        # What cannot be counted may be small.
        return not any(people is None or self.is_small(people) for people in map(self.count, parts))

    def allows_strata(self, names: Iterable[str]) -> bool:
        """Whether any set of these variables' strata may be named, since none is small."""
        if not self.protects:
            return True
        heads = self.heads(sorted(names))
        return bool(heads and not self.is_small(heads.people(heads.weights.min())))

    def values(self, name: str) -> list[str]:
        """A variable's values that may be named."""
        return [value for value in self.whole.domains.get(name, ()) if self.allows({name: value})]

    def amount(self, people: int | None, share: float | None = None, given: bool = False) -> str:
        """Such as `172 people, 8.6% of the population`. A share may be of those `given`."""
        everyone = (self.count({}) or 0) if self.guarded else 0
        if self.is_small(round((share or 0) * everyone, 3) if people is None else people):
            return f"fewer than {self.least} people"
        others = [everyone, *(group.people for search in self.searches for group in search.groups)]
        if people and any(self.is_small(abs(people - other)) for other in others):
            return f"about {self.rounded(people):,} people"
        parts = [] if people is None else [count_text(people, "person", "people")]
        whole = "those with the given values" if given else "the population"
        return ", ".join(parts if share is None else [*parts, f"{percent(share)} of {whole}"])

    def rounded(self, people: int) -> int:
        """To a multiple of the threshold, so that sums and differences give no small count away."""
        return self.least * round(people / self.least) if self.guarded else people

    def pooled(self, histogram: Sequence[int]) -> list[int]:
        """Rounded counts, with the people of small bins gathered into the bin at their mean."""
        pools: list[list[int]] = []
        for place, people in enumerate(histogram):
            if people and pools and self.is_small(sum(histogram[p] for p in pools[-1])):
                pools[-1].append(place)
            elif people:
                pools.append([place])
        if pools and self.is_small(sum(histogram[p] for p in pools[-1])):
            pools[-2:] = [pools[-2] + pools[-1]] if len(pools) > 1 else []
        counts = [0] * len(histogram)
        for pool in pools:
            sizes = [histogram[place] for place in pool]
            counts[round(np.average(pool, weights=sizes))] = self.rounded(sum(sizes))
        return counts

    def extent(self, name: str) -> tuple[Bounds, bool] | None:
        """A numeric column's range, and whether a few people at its ends were left out of it."""
        numbers, people = self._numbers(name)
        if not len(numbers) or self.is_small(people.sum() / 2):
            return None
        if not (self.guarded and self._rare_ends(name)):
            return (numbers.min(), numbers.max()), False
        order = np.argsort(numbers)
        low, high = (
            numbers[rows[np.searchsorted(people[rows].cumsum(), self.least)]]
            for rows in (order, order[::-1])
        )
        return _coarse((low, high), (high - low) / 20), True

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
        if not self.protects:
            return True
        # One common value says nothing of anyone. Several could spell out a small stratum.
        cells = ((n, v) for n, values in self.whole.domains.items() if n in text for v in values)
        for name, value in cells:
            stated = rf"(?<!\w){re.escape(stated_text(name, value))}(?![.,]?[\w<+-])"
            if re.search(stated, text) and self.allows({name: value}):
                text = re.sub(stated, "", text)
                break
        for counts in _ROWS.findall(text):
            part, whole = (int(count.replace(",", "") or 0) for count in counts)
            if self.is_small(part) or self.is_small(whole - part):
                return False
        rare = (value for value in self._rare_words if value in text)
        named = (re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) for value in rare)
        return not _QUOTES_DATA.search(_ROWS.sub("", text)) and not any(named)

    @cached_property
    def _rare_words(self) -> set[str]:
        columns = self.whole.domains.items()
        return {v for n, vs in columns for v in vs if v[:1].isalpha() and not self.allows({n: v})}

    @cached_property
    def result(self) -> Check:
        """The result without the answers about few people, or text that quotes data."""
        if not self.guarded:
            return self.whole
        notes = list(filter(self.allows_text, self.whole.notes))
        return replace(self.whole, **self._kept_parts(self.whole), notes=notes)

    @property
    def caveat(self) -> str:
        """What was left out or blurred, and how the page's author can see it."""
        if not self.guarded:
            return ""
        kept, whole = (
            [answer for own in fields(result) for answer in _answers(getattr(result, own.name))]
            for result in (self.result, self.whole)
        )
        left_out = ["some of the answers"] * (len(kept) < len(whole))
        left_out += ["notes that quote the data"] * (len(self.result.notes) < len(self.whole.notes))
        left_out += ["the pairs of models"] * any(e.certificate for e in self.whole.leading)
        exact = {(answer.modelled or answer).bounds for answer in whole}
        blurred = any((answer.modelled or answer).bounds not in exact for answer in kept)
        text = f"This page describes no fewer than {self.least} people (see --min-people)."
        text += f" It leaves out {' and '.join(left_out)}." * bool(left_out)
        return text + " Bounds are rounded outwards." * blurred

    def _kept_parts(self, holder: Check | Answer) -> dict[str, Any]:
        """Answers are known by their type, so that a new field of them cannot slip through."""
        parts: dict[str, Any] = {}
        for name in (own.name for own in fields(holder)):
            if answers := _answers(part := getattr(holder, name)):
                kept = [self._kept(answer) for answer in answers if self._allows_answer(answer)]
                parts[name] = kept if isinstance(part, list | tuple) else next(iter(kept), None)
        return parts

    def _kept(self, answer: Answer) -> Answer:
        return replace(answer, **self._blurred(answer), **self._kept_parts(answer))

    def _allows_answer(self, answer: Answer) -> bool:
        # The chance of an outcome with two values is a rate, however rare one of them is.
        outcome = {n: v for n, v in answer.outcome.items() if len(self.whole.domains[n]) > 2}
        given, versus = answer.given, getattr(answer, "versus", None) or {}
        settings = [outcome, given, answer.do, answer.do | given, versus, versus | given]
        is_common = all(map(self.allows, settings))
        return is_common and (isinstance(answer, Effect) or self._allows_quantity(answer))

    def _allows_quantity(self, answer: Quantity) -> bool:
        """An answer for nearly everyone, taken from that for everyone, is one for the rest."""
        everyone, share = self.count(answer.given) or 0, answer.share or 0
        few = any(self.is_small(round(everyone * part)) for part in (share, 1 - share))
        return not few and not (answer.mean and self._shows_an_extreme(answer))

    @cached_property
    def _has_small_violation(self) -> bool:
        shares = ((e.violations.share, self.count(e.given) or 0) for e in self.whole.leading)
        return any(self.is_small(round(share * everyone, 3)) for share, everyone in shares)

    def _blurred(self, answer: Answer) -> dict[str, Any]:
        """The width of bounds is the share that is left open, times the outcome's range."""
        is_mean = isinstance(answer, Quantity) and answer.mean
        least, most = answer.sides[0].possible if isinstance(answer, Quantity) else (0, 1)
        if not (self._has_small_violation or (is_mean and self._rare_extremes)):
            return {}
        everyone = self._has_small_violation and self.count(answer.given)
        step = (most - least) * self.least / everyone if everyone else 0
        lowest = -1 if getattr(answer, "versus", None) else 0

        def widened(bounds: Bounds) -> Bounds:
            low, high = _coarse(bounds, step)
            return (low, high) if is_mean else (max(low, lowest), min(high, 1))

        def enclosing(part: Any) -> dict[str, Any]:
            (low, high), old = widened(part.bounds), part.interval
            interval = old and replace(old, low=min(low, old.low), high=max(high, old.high))
            return {"bounds": (low, high), "interval": interval}

        model = answer.modelled and replace(answer.modelled, **enclosing(answer.modelled))
        attained = answer.attained and widened(answer.attained)
        return enclosing(answer) | {"attained": attained, "modelled": model}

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
        return self._rare_ends(self.whole.query.outcomes[0]) if self.has_people else []

    def _rare_ends(self, name: str) -> list[float]:
        numbers, people = self._numbers(name)
        ends = (numbers.min(), numbers.max()) if len(numbers) else ()
        return [end for end in ends if self.is_small(people[numbers == end].sum())]

    def _numbers(self, name: str) -> tuple[Array, Array]:
        """Each row's number in a column, where it has one, and the people in that row."""
        if not (source := self.whole.source) or name not in source.nodes:
            return np.zeros(0), np.zeros(0)
        sample = source.as_recorded.sample([name])
        numbers = sample.numbers.get(name, np.full(len(sample), np.nan))
        known = ~np.isnan(numbers)
        return numbers[known], self._people(sample)[known]


def _answers(part: object) -> list[Answer]:
    return [
        x for x in (part if isinstance(part, list | tuple) else [part]) if isinstance(x, Answer)
    ]


def _coarse(bounds: Bounds, step: float = 0) -> Bounds:
    """Rounded outwards, to two digits of their width, and to a round number of at least `step`."""
    low, high = bounds
    if high <= low:
        return bounds
    step = max(step, 10.0 ** (floor(log10(high - low)) - 1))
    power = 10.0 ** floor(log10(step) + 1e-9)
    step = next(unit * power for unit in (1, 2, 5, 10) if unit * power >= step * (1 - 1e-9))
    return tidy(floor(low / step) * step), tidy(ceil(high / step) * step)
