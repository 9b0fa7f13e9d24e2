"""Which of the answers of `check` are shown, in which tables, and under what names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, inf, log10

from posverify.decide.effect import Effect
from posverify.decide.sampled import Estimate
from posverify.decide.violations import percent, spelled
from posverify.errors import listing
from posverify.estimate.quantities import Quantity
from posverify.language.printing import quote_name
from posverify.language.query import values_of
from posverify.report.blocks import IN_JSON, Grid, more
from posverify.tasks.check_table import OTHER
from posverify.tasks.disclosure import Answer, Disclosure

MOST_ROWS = 40
MODELLED = "modelled"
#: A numeric outcome with more values than this is shown by its mean alone.
_FEW_OUTCOMES = 6
#: An intervention that takes more characters than this goes by a short name.
_LONGEST_NAME = 60
_NEGATIVE = {"0", "no", "n", "false", "absent", "negative"}
_POPULATIONS = {
    "treated": ("in the treated", "those who had the first level named"),
    "overlap": ("with overlap", "those outside the groups or strata that lack a level"),
    "compliers": ("in compliers", "those whose treatment follows the instrument"),
}


@dataclass(frozen=True)
class Row:
    name: str
    #: The verdict, or `MODELLED`.
    basis: str
    numbers: Answer | Estimate
    #: As many as the intervals of its table support.
    decimals: int = 2

    def value(self, rounded: bool = False) -> str:
        """An exact number has four more decimals than sampling supports, and at most six."""
        decimals = min(6, self.decimals + 4 * (not rounded and self.basis != MODELLED))
        if self.numbers.estimate is not None:
            return _number(self.numbers.estimate, decimals)
        low, high = (_number(end, decimals) for end in self.numbers.bounds)
        return "" if self.basis in ("undefined", "needs a model") else f"bounds [{low}, {high}]"

    @property
    def is_bounded(self) -> bool:
        return self.value().startswith("bounds")

    @property
    def is_sharp(self) -> bool:
        return self.is_bounded and getattr(self.numbers, "sharp", False)

    def interval(self) -> str:
        """A star marks an interval with resamples that lost positivity."""
        if not (found := self.numbers.interval) or self.basis == "needs a model":
            return ""
        low, high = (_number(end, self.decimals) for end in (found.low, found.high))
        return f"{low} to {high}" + "*" * bool(found.lost)


@dataclass(frozen=True)
class Answers:
    """Rows that answer one kind of question, and so share a scale."""

    title: str
    rows: Sequence[Row]
    #: All that were offered. Past `MOST_ROWS`, some have no row.
    answers: Sequence[Answer]

    @property
    def interval_title(self) -> str | None:
        intervals = (row.numbers.interval for row in self.rows if row.interval())
        kinds = (f"{i.level:.0%} {'bootstrap ' * bool(i.resamples)}" for i in intervals if i)
        return next((kind + "interval" for kind in kinds), None)

    @property
    def footnotes(self) -> list[str]:
        notes = [more(self.answers, MOST_ROWS, IN_JSON)]
        named = {getattr(a, "population", "") for a in self.answers}
        glossed = (words for population, words in _POPULATIONS.items() if population in named)
        notes += [f"{name.capitalize()}: {who}." for name, who in glossed]
        loose = [
            (r.name, a) for r in self.rows if isinstance(a := r.numbers, Answer) and not a.sharp
        ]
        if reached := [f"[{e[0]:.4g}, {e[1]:.4g}] for {n}" for n, a in loose if (e := a.attained)]:
            notes.append(f"Tighter bounds may exist. Models reach {listing(reached, 3)}.")
        if lost := [i for row in self.rows if (i := row.numbers.interval) and i.lost]:
            notes.append(
                f"* Up to {max(i.lost for i in lost):,} of {lost[0].resamples:,} resamples lost "
                "positivity. Each counts with its bounds, which widens the interval."
            )
        return list(filter(None, notes))


class Shown(Disclosure):
    """The answers that may be disclosed, sorted into tables. The terminal and the page share it."""

    @cached_property
    def effect_tables(self) -> list[Answers]:
        result = self.result
        effects = [effect for effect in result.effects if self._is_shown(effect.outcome)]
        means = result.means if self.shows_means else ()
        if means and len(self._outcomes) > _FEW_OUTCOMES:
            effects = []
        return self._tables("", effects, means)

    @cached_property
    def contrast_tables(self) -> list[Answers]:
        return self._tables("difference in ", self._contrasts)

    @property
    def population_tables(self) -> list[Answers]:
        """The contrasts in parts of the population, unless a part is everyone."""
        parts: list[Quantity | None] = []
        for c in self._contrasts:
            # Among many, only those with no answer for everyone call for another population.
            if len(self._contrasts) == 1 or (c.modelled or c).estimate is None:
                # Where strata are empty by chance, those with both levels are of no interest.
                by_chance = c.positivity and c.positivity.finding == "sparse"
                parts += [c.treated, None if by_chance else c.overlap, c.compliers]
        return self._tables("difference in ", [part for part in parts if part and part.share != 1])

    @property
    def ratios(self) -> Grid:
        """The ratios that have an estimate. Bounds on a ratio are in the JSON."""
        contrasts, rows = self._contrasts, []
        one_outcome = all(contrast.outcome == contrasts[0].outcome for contrast in contrasts)
        for contrast in contrasts[:MOST_ROWS]:
            own = contrast if contrast.verdict == "identified" else contrast.modelled
            ratios = [Row("", MODELLED, r) for r in (own.ratio, own.odds_ratio) if r] if own else []
            if len(ratios) == 2 and all(row.numbers.estimate is not None for row in ratios):
                name = self._label(contrast, one_outcome) + f", {MODELLED}" * (own is not contrast)
                cells = (f"{row.value()} ({row.interval()})".replace(" ()", "") for row in ratios)
                rows.append([name, *cells])
        return Grid(["ratio", "of risks", "of odds"], rows, folds=True)

    @property
    def rows(self) -> list[Row]:
        """The effects and the contrasts in everyone."""
        return [row for table in self.effect_tables + self.contrast_tables for row in table.rows]

    @property
    def is_modelled(self) -> bool:
        return any(row.basis == MODELLED for table in self.effect_tables for row in table.rows)

    @property
    def shows_means(self) -> bool:
        """The mean of an outcome of 0 or 1 would repeat an effect."""
        indicator = set(self._outcomes) == {"0", "1"}
        return bool(self.result.means) and not (indicator and self.result.effects)

    def do_name(self, do: Mapping[str, str]) -> str:
        """The headline spells a long intervention out, and after that it goes by a short name."""
        if len(spelled(do)) <= _LONGEST_NAME:
            return f"do({spelled(do)})"
        if len(self._arms) > 2:
            ranging = {n: v for n, v in do.items() if n not in values_of(self.result.query.do)}
            return f"do({spelled(ranging)}{', …' * (len(ranging) < len(do))})"
        return f"regime {1 + (do != self._arms[0])}" if len(self._arms) == 2 else "the regime"

    def arm_name(self, effect: Effect) -> str:
        do = self.do_name(effect.do) if effect.do else "no intervention"
        return f"{do} given {spelled(effect.given)}" if effect.given else do

    @cached_property
    def _arms(self) -> list[dict[str, str]]:
        """Those that are withheld count too, so that no name depends on the threshold."""
        return list({effect.cell.do: effect.do for effect in self.whole.leading}.values())

    @property
    def _outcomes(self) -> Sequence[str]:
        return self.result.domains.get(self.result.query.outcomes[0], ())

    @cached_property
    def _contrasts(self) -> list[Quantity]:
        """One direction of each contrast: the later level less the earlier, and yes less no."""
        levels = [tuple(effect.do.values()) for effect in self.result.leading]
        levels.sort(key=lambda level: not all(value.casefold() in _NEGATIVE for value in level))
        place = {level: number for number, level in enumerate(levels)}
        found = {
            (tuple(c.do.values()), tuple((c.versus or {}).values()), str(c.outcome | c.given)): c
            for c in (self.result.mean_contrasts if self.shows_means else self.result.contrasts)
            if self._is_shown(c.outcome)
        }
        return [
            contrast
            for (one, other, rest), contrast in found.items()
            if (other, one, rest) not in found or place.get(one, 0) > place.get(other, 0)
        ]

    def _is_shown(self, outcome: Mapping[str, str]) -> bool:
        """The chance of "no" follows from the chance of "yes", and is left out."""
        name, *others = self.result.query.outcomes
        if others or name in self.result.query.values or len(self._outcomes) != 2:
            return True
        implied = [v for v in self._outcomes if v.casefold() in _NEGATIVE or v == OTHER]
        return not implied or outcome.get(name) != implied[-1]

    def _tables(self, prefix: str, *groups: Sequence[Answer]) -> list[Answers]:
        return [self._table(prefix, answers) for answers in groups if answers]

    def _table(self, prefix: str, answers: Sequence[Answer]) -> Answers:
        """What all the rows share goes in the title. If some must go, the open ones stay."""
        first = answers[0]
        one_outcome = all(answer.outcome == first.outcome for answer in answers)
        if isinstance(first, Quantity) and first.mean:
            title = f"mean {quote_name(first.mean)}"
        else:
            names = ", ".join(map(quote_name, first.outcome))
            title = f"P({spelled(first.outcome) if one_outcome else names})"
        kept = set(sorted(answers, key=lambda answer: answer.verdict == "identified")[:MOST_ROWS])
        rows = [row for a in answers if a in kept for row in _rows(self._label(a, one_outcome), a)]
        widths = [i.high - i.low for row in rows if (i := row.numbers.interval) and i.high > i.low]
        decimals = max(0, min(6, 2 - ceil(log10(min(widths) / 3)))) if widths else 4
        return Answers(prefix + title, [replace(row, decimals=decimals) for row in rows], answers)

    def _label(self, answer: Answer, one_outcome: bool) -> str:
        """The outcome follows a colon, so that it cannot pass for one of the given values."""
        parts = [self.do_name(answer.do)] if answer.do else []
        if isinstance(answer, Quantity) and answer.versus:
            name = _contrast_name(answer.do, answer.versus)
            brief = f"{self.do_name(answer.do)} vs {self.do_name(answer.versus)}"
            parts = [name if len(name) <= _LONGEST_NAME else brief]
        if answer.given:
            parts.append(f"given {spelled(answer.given)}")
        if isinstance(answer, Quantity) and answer.population != "everyone":
            share = f" ({percent(answer.share)})" if answer.share else ""
            parts.append(_POPULATIONS[answer.population][0] + share)
        outcome = "" if one_outcome else spelled(answer.outcome)
        return ": ".join(filter(None, [", ".join(parts), outcome])) or "everyone"


def _rows(name: str, answer: Answer) -> Iterator[Row]:
    """A model's answer leads where it says more than the exact one."""
    model, exact = answer.modelled, answer.verdict != "needs a model"
    if model and (not exact or _width(model.bounds) < 0.8 * _width(answer.bounds)):
        yield Row(name, MODELLED, model)
        if exact and getattr(answer, "population", "everyone") == "everyone":
            yield Row("  with no model", answer.verdict, answer)
    else:
        yield Row(name, answer.verdict, answer)


def _contrast_name(one: Mapping[str, str], other: Mapping[str, str]) -> str:
    """What the two levels share is said once: `A=1 vs 0, with C=0`."""
    shared = dict(item for item in one.items() if item in other.items())
    first, second = ({n: v for n, v in do.items() if n not in shared} for do in (one, other))
    left, right = spelled(first), spelled(second)
    if len(first) == 1 and all(
        spelled(do).endswith(f"={v}") for do in (first, second) for v in do.values()
    ):
        right = "".join(second.values())
    return f"{left} vs {right}" + f", with {spelled(shared)}" * bool(shared)


def _width(bounds: tuple[float, float]) -> float:
    return bounds[1] - bounds[0]


def _number(value: float, decimals: int) -> str:
    plain = value == 0 or (abs(value) < 1e9 and (decimals < 4 or abs(value) >= 1e-4))
    return "∞" if value == inf else f"{value:z.{decimals}f}" if plain else f"{value:.3e}"
