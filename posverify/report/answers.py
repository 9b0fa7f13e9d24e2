"""Which of the answers of `check` are shown, in which tables, and under what names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from posverify.decide.effect import Effect
from posverify.decide.violations import percent, spelled
from posverify.estimate.quantities import Quantity
from posverify.language.printing import quote_name
from posverify.tasks.check_inputs import OTHER
from posverify.tasks.check_result import Check

Answer = Effect | Quantity
MOST_ROWS = 40
_NEGATIVE = {"0", "no", "n", "false", "absent", "negative"}


@dataclass(frozen=True)
class Answers:
    """Rows that answer one kind of question, and so share a scale."""

    title: str
    rows: Sequence[tuple[str, Answer]]
    #: How many more rows there are.
    left_out: int


def effect_tables(result: Check) -> list[Answers]:
    effects = [effect for effect in result.effects if _is_shown(result, effect.outcome)]
    means = result.means if shows_means(result) else ()
    return [_table("", answers) for answers in (effects, means) if answers]


def contrast_table(result: Check) -> Answers | None:
    contrasts = _contrasts(result)
    return _table("difference in ", contrasts) if contrasts else None


def population_table(result: Check) -> Answers | None:
    """The contrasts among the treated and where there is overlap, unless that is everyone."""
    parts = [
        part
        for contrast in _contrasts(result)
        for part in (contrast.treated, contrast.overlap)
        if part and part.share != 1
    ]
    return _table("difference in ", parts) if parts else None


def _contrasts(result: Check) -> list[Quantity]:
    """One direction of each contrast: the later level less the earlier, and yes less no."""
    by_mean = shows_means(result)
    levels = [tuple(effect.do.values()) for effect in result.leading]
    levels.sort(key=lambda level: not all(value.casefold() in _NEGATIVE for value in level))
    place = {level: number for number, level in enumerate(levels)}
    found = {
        (tuple(c.do.values()), tuple((c.versus or {}).values()), str(c.outcome | c.given)): c
        for c in (result.mean_contrasts if by_mean else result.contrasts)
        if _is_shown(result, c.outcome)
    }
    return [
        contrast
        for (one, other, rest), contrast in found.items()
        if place[one] > place[other] or (other, one, rest) not in found
    ]


def _is_shown(result: Check, outcome: Mapping[str, str]) -> bool:
    """The chance of "no" follows from the chance of "yes", and is left out."""
    name, *others = result.query.outcomes
    values = result.domains[name]
    if others or name in result.query.values or len(values) != 2:
        return True
    implied = [value for value in values if value.casefold() in _NEGATIVE or value == OTHER]
    return not implied or outcome.get(name) != implied[-1]


def shows_means(result: Check) -> bool:
    """The mean of an outcome of 0 or 1 would repeat an effect."""
    indicator = set(result.domains[result.query.outcomes[0]]) == {"0", "1"}
    return bool(result.means) and not (indicator and result.effects)


def _table(prefix: str, answers: Sequence[Answer]) -> Answers:
    """What all the rows share goes in the title. If some must go, the open ones stay."""
    first = answers[0]
    one_outcome = all(answer.outcome == first.outcome for answer in answers)
    if isinstance(first, Quantity) and first.mean:
        title = f"mean {quote_name(first.mean)}"
    else:
        names = ", ".join(map(quote_name, first.outcome))
        title = f"P({spelled(first.outcome) if one_outcome else names})"
    kept = set(sorted(answers, key=lambda answer: answer.verdict == "identified")[:MOST_ROWS])
    rows = [(_label(a, one_outcome), a) for a in answers if a in kept]
    return Answers(prefix + title, rows, len(answers) - len(rows))


def _label(answer: Answer, one_outcome: bool) -> str:
    """The outcome follows a colon, so that it cannot pass for one of the given values."""
    outcome = "" if one_outcome else spelled(answer.outcome)
    return ": ".join(filter(None, [", ".join(_name(answer)), outcome])) or "everyone"


def _name(answer: Answer) -> Iterator[str]:
    if isinstance(answer, Quantity) and answer.versus:
        other = spelled(answer.versus) if len(answer.do) > 1 else "".join(answer.versus.values())
        yield f"{spelled(answer.do)} vs {other}"
    elif answer.do:
        yield f"do({spelled(answer.do)})"
    if answer.given:
        yield f"given {spelled(answer.given)}"
    if isinstance(answer, Quantity) and answer.population != "everyone":
        who = "in the treated" if answer.population == "treated" else "with overlap"
        yield f"{who} ({percent(answer.share or 0)})"


def number(value: float, digits: int = 6) -> str:
    plain = value == 0 or 1e-4 * 10 ** ((6 - digits) // 2) <= abs(value) < 1e9
    return f"{value:.{digits}f}" if plain else f"{value:.{digits // 2}e}"


def value_text(answer: Answer, digits: int = 6) -> str:
    if answer.estimate is not None:
        return number(answer.estimate, digits)
    low, high = (number(end, digits) for end in answer.bounds)
    return "" if answer.verdict == "undefined" else f"bounds [{low}, {high}]"


def interval_text(answer: Answer, digits: int = 6) -> str:
    """A star marks an interval with resamples that lost positivity."""
    if not (found := answer.interval):
        return ""
    return f"{number(found.low, digits)} to {number(found.high, digits)}" + "*" * bool(found.lost)


def interval_title(table: Answers) -> str | None:
    levels = (answer.interval.level for _, answer in table.rows if answer.interval)
    return next((f"{level:.0%} bootstrap interval" for level in levels), None)


def footnotes(table: Answers) -> list[str]:
    notes = [f"… and {table.left_out:,} more, which --json lists."] if table.left_out else []
    if starred := [a.interval for _, a in table.rows if a.interval and a.interval.lost]:
        counts = sorted({interval.lost for interval in starred})
        lost = f"{counts[0]:,}" + f" to {counts[-1]:,}" * (len(counts) > 1)
        notes.append(
            f"* {lost} of {starred[0].resamples:,} resamples lost positivity. Each counts with "
            "its bounds, which widens the interval."
        )
    return notes
