"""What to do about an effect that is not identifiable: ask another question, or recruit."""

from collections.abc import Iterator
from itertools import islice

from posverify.decide.effect import Effect
from posverify.decide.violations import count_text, percent, spelled
from posverify.report import positivity
from posverify.tasks.disclosure import Disclosure

_MOST_CELLS = 3


def facts(effect: Effect, shown: Disclosure) -> Iterator[tuple[str, str]]:
    """Where chance alone left strata empty, either remedy would only restate the noise."""
    if effect.verdict != "not identifiable" or positivity.is_sparse(effect, shown):
        return
    yield from _instead(effect, shown)
    if needs := effect.needs:
        text = f"{count_text(len(needs), 'more cell', 'more cells')} would identify it"
        if shown.result.table and any(
            pattern.items() <= cell.items() for pattern in shown.result.impossible for cell in needs
        ):
            text += ", but not while the declaration holds"
        cells = list(islice(needs, _MOST_CELLS))
        if all(shown.allows_strata(cell.keys() - effect.do.keys()) for cell in cells):
            more = ["… and others, which --json lists"] * (len(needs) > len(cells))
            text = "\n".join([f"{text}:", *map(spelled, cells), *more])
        yield "recruit", text
    elif effect.remedy.worked_out:
        yield "recruit", "no further cells would identify it"


def _instead(effect: Effect, shown: Disclosure) -> Iterator[tuple[str, str]]:
    own = {*effect.cell.outcomes, *effect.cell.treatments}
    for nearby in effect.instead:
        query = nearby.for_outcome(shown.result.query).query
        names = {*query.covariates, *(set(query.variables) - own)}
        if shown.allows_strata(names):
            share = f" ({percent(nearby.share)})" if nearby.share and nearby.share < 1 else ""
            yield "instead", f"{query}\nis identified, for {nearby.covers}{share}"
