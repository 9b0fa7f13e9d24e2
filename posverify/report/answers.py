"""Which of the answers of `check` are shown, in which tables, and under what names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf, log10

from posverify.decide.effect import Effect
from posverify.decide.sampled import Estimate
from posverify.decide.violations import percent, spelled
from posverify.errors import listing
from posverify.estimate.quantities import Quantity
from posverify.language.printing import quote_name
from posverify.language.query import values_of
from posverify.report.blocks import Block, Grid
from posverify.tasks.check_result import Check
from posverify.tasks.check_table import OTHER

Answer = Effect | Quantity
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
        more = len(self.answers) - MOST_ROWS
        notes = [f"… and {more:,} more, which --json lists."] * (more > 0)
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
        return notes


def effect_tables(result: Check) -> list[Answers]:
    effects = [effect for effect in result.effects if _is_shown(result, effect.outcome)]
    means = result.means if shows_means(result) else ()
    if means and len(result.domains.get(result.query.outcomes[0], ())) > _FEW_OUTCOMES:
        effects = []
    return [_table("", answers, result) for answers in (effects, means) if answers]


def contrast_tables(result: Check) -> list[Answers]:
    contrasts = _contrasts(result)
    return [_table("difference in ", contrasts, result)] if contrasts else []


def population_tables(result: Check) -> list[Answers]:
    """The contrasts in parts of the population, unless a part is everyone."""
    parts: list[Quantity | None] = []
    contrasts = _contrasts(result)
    # Among many contrasts, only those with no answer for everyone call for another population.
    for c in [c for c in contrasts if len(contrasts) == 1 or not _has_estimate(c)]:
        # Where strata are empty by chance, those with both levels are no population of interest.
        by_chance = c.positivity and c.positivity.finding == "sparse"
        parts += [c.treated, None if by_chance else c.overlap, c.compliers]
    found = [part for part in parts if part and part.share != 1]
    return [_table("difference in ", found, result)] if found else []


def ratio_blocks(result: Check) -> list[Block]:
    """The ratios that have an estimate. Bounds on a ratio are in the JSON."""
    contrasts, rows = _contrasts(result), []
    one_outcome = all(contrast.outcome == contrasts[0].outcome for contrast in contrasts)
    for contrast in contrasts[:MOST_ROWS]:
        own = contrast if contrast.verdict == "identified" else contrast.modelled
        ratios = [Row("", MODELLED, r) for r in (own.ratio, own.odds_ratio) if r] if own else []
        if len(ratios) == 2 and all(row.numbers.estimate is not None for row in ratios):
            name = _label(contrast, one_outcome, result) + f", {MODELLED}" * (own is not contrast)
            rows.append(
                [name, *(f"{r.value()} ({r.interval()})".replace(" ()", "") for r in ratios)]
            )
    return [Grid(["ratio", "of risks", "of odds"], rows, folds=True)] if rows else []


def _contrasts(result: Check) -> list[Quantity]:
    """One direction of each contrast: the later level less the earlier, and yes less no."""
    levels = [tuple(effect.do.values()) for effect in result.leading]
    levels.sort(key=lambda level: not all(value.casefold() in _NEGATIVE for value in level))
    place = {level: number for number, level in enumerate(levels)}
    found = {
        (tuple(c.do.values()), tuple((c.versus or {}).values()), str(c.outcome | c.given)): c
        for c in (result.mean_contrasts if shows_means(result) else result.contrasts)
        if _is_shown(result, c.outcome)
    }
    return [
        contrast
        for (one, other, rest), contrast in found.items()
        if (other, one, rest) not in found or place.get(one, 0) > place.get(other, 0)
    ]


def _is_shown(result: Check, outcome: Mapping[str, str]) -> bool:
    """The chance of "no" follows from the chance of "yes", and is left out."""
    name, *others = result.query.outcomes
    values = result.domains.get(name, ())
    if others or name in result.query.values or len(values) != 2:
        return True
    implied = [value for value in values if value.casefold() in _NEGATIVE or value == OTHER]
    return not implied or outcome.get(name) != implied[-1]


def shows_means(result: Check) -> bool:
    """The mean of an outcome of 0 or 1 would repeat an effect."""
    indicator = set(result.domains.get(result.query.outcomes[0], ())) == {"0", "1"}
    return bool(result.means) and not (indicator and result.effects)


def _table(prefix: str, answers: Sequence[Answer], result: Check) -> Answers:
    """What all the rows share goes in the title. If some must go, the open ones stay."""
    first = answers[0]
    one_outcome = all(answer.outcome == first.outcome for answer in answers)
    if isinstance(first, Quantity) and first.mean:
        title = f"mean {quote_name(first.mean)}"
    else:
        names = ", ".join(map(quote_name, first.outcome))
        title = f"P({spelled(first.outcome) if one_outcome else names})"
    kept = set(sorted(answers, key=lambda answer: answer.verdict == "identified")[:MOST_ROWS])
    rows = [row for a in answers if a in kept for row in _rows(_label(a, one_outcome, result), a)]
    widths = [i.high - i.low for row in rows if (i := row.numbers.interval) and i.high > i.low]
    decimals = max(0, min(6, 2 - ceil(log10(min(widths) / 3)))) if widths else 4
    rows = [replace(row, decimals=decimals) for row in rows]
    return Answers(prefix + title, rows, answers)


def _rows(name: str, answer: Answer) -> Iterator[Row]:
    """A model's answer leads where it says more than the exact one."""
    model, exact = answer.modelled, answer.verdict != "needs a model"
    if model and (not exact or _width(model.bounds) < 0.8 * _width(answer.bounds)):
        yield Row(name, MODELLED, model)
        if exact and getattr(answer, "population", "everyone") == "everyone":
            yield Row("  with no model", answer.verdict, answer)
    else:
        yield Row(name, answer.verdict, answer)


def _label(answer: Answer, one_outcome: bool, result: Check) -> str:
    """The outcome follows a colon, so that it cannot pass for one of the given values."""
    outcome = "" if one_outcome else spelled(answer.outcome)
    return ": ".join(filter(None, [", ".join(_name(answer, result)), outcome])) or "everyone"


def do_name(do: Mapping[str, str], result: Check) -> str:
    """The headline spells a long intervention out, and after that it goes by a short name."""
    if len(spelled(do)) <= _LONGEST_NAME:
        return f"do({spelled(do)})"
    arms: list[Mapping[str, str]] = []
    found: Sequence[Answer] = result.effects or result.means
    for answer in found:
        arms += [answer.do] * (answer.do not in arms)
        if len(arms) > 2:
            ranging = {n: v for n, v in do.items() if n not in values_of(result.query.do)}
            return f"do({spelled(ranging)}{', …' * (len(ranging) < len(do))})"
    return f"regime {1 + (do != arms[0])}" if len(arms) == 2 else "the regime"


def _name(answer: Answer, result: Check) -> Iterator[str]:
    if isinstance(answer, Quantity) and answer.versus:
        name = _contrast_name(answer.do, answer.versus)
        sides = (do_name(do, result) for do in (answer.do, answer.versus))
        yield name if len(name) <= _LONGEST_NAME else " vs ".join(sides)
    elif answer.do:
        yield do_name(answer.do, result)
    if answer.given:
        yield f"given {spelled(answer.given)}"
    if isinstance(answer, Quantity) and answer.population != "everyone":
        share = f" ({percent(answer.share)})" if answer.share else ""
        yield _POPULATIONS[answer.population][0] + share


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


def _has_estimate(answer: Answer) -> bool:
    return (answer.modelled or answer).estimate is not None


def _width(bounds: tuple[float, float]) -> float:
    return bounds[1] - bounds[0]


def _number(value: float, decimals: int) -> str:
    plain = value == 0 or (abs(value) < 1e9 and (decimals < 4 or abs(value) >= 1e-4))
    return "∞" if value == inf else f"{value:z.{decimals}f}" if plain else f"{value:.3e}"
