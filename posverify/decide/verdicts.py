"""Taking all the cells of a query through a decider."""

from collections.abc import Callable
from dataclasses import replace
from math import prod

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Decider, Effect
from posverify.errors import InputError, TooLarge
from posverify.language.query import Query

#: Called with the name of a stage, the steps done, and the steps in all.
Progress = Callable[[str, int, int], None]


def identify_all(
    decider: Decider, query: Query, means_only: bool, deadline: Deadline, progress: Progress
) -> list[Effect]:
    count = prod(len(decider.domains[symbol.name]) for symbol in query.ranging)
    if count > (limit := limits.QUERY_CELLS_FOR_MEANS if means_only else limits.QUERY_CELLS):
        raise InputError(
            f"the query has {count:,} cells, past the limit of {limit:,}; give some of its "
            "variables a value, or bin them"
        )
    effects: list[Effect] = []
    for cell in query.cells(decider.domains):
        progress("identifying", len(effects), count)
        late = effects and deadline.is_overdue
        effects.append(
            Effect(cell, "unknown", reason=deadline.reached) if late else decider.identify(cell)
        )
    return effects


def refute_all(
    decider: Decider,
    effects: list[Effect],
    means_only: bool,
    deadline: Deadline,
    progress: Progress,
) -> list[Effect]:
    """Look for a pair for each open cell. For a mean, one for each treatment level is enough."""
    refuted: dict[object, Effect] = {}
    done: list[Effect] = []
    for effect in reversed(effects):
        progress("looking for pairs of models", len(done), len(effects))
        arm = (effect.cell.do, effect.cell.given, effect.source)
        if effect.verdict == "unknown" and deadline.is_overdue:
            effect = effect if effect.reason else replace(effect, reason=deadline.reached)
        elif effect.verdict == "unknown" and not (means_only and arm in refuted):
            try:
                like = effect.refuted_like(refuted[arm]) if arm in refuted else None
                effect = refuted[arm] = like or decider.refute(effect)
            except (OutOfTime, TooLarge) as error:
                effect = refuted[arm] = replace(effect, reason=str(error))
        done.append(effect)
    return done[::-1]
