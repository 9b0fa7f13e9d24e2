"""How a model's support relates to a table's."""

from collections.abc import Iterable, Iterator, Sequence, Set
from math import prod

from posverify.elimination import picker
from posverify.language.evaluate import Cell, Marginals
from posverify.models.mechanism import Mechanism, Setting, uniform
from posverify.models.model import Model


def has_support_of(model: Model, table: Marginals) -> bool:
    """Whether exactly the table's cells are possible."""
    names = tuple(table.domains)
    return model.support(names) == table.marginal(names).keys()


def allows_all_of(model: Model, table: Marginals) -> bool:
    """Whether each of the table's cells is possible: that is, positive in every c-factor."""
    for members in _districts_with_zeros(model, model.domains):
        first = model.mechanisms[members[0]]
        if len(members) == 1 and model.latents.keys().isdisjoint(first.inputs):
            place = {value: index for index, value in enumerate(model.domains[members[0]])}
            cells = table.marginal(first.inputs + members)
            if not all(first.row(cell[:-1])[place[cell[-1]]] for cell in cells):
                return False
        else:
            scope, possible = _c_factor_support(model, members)
            if not table.marginal(scope).keys() <= possible:
                return False
    return True


def is_strictly_positive(model: Model, variables: Iterable[str]) -> bool:
    """A sufficient test that every setting of these variables is possible."""
    for members in _districts_with_zeros(model, model.graph.district(variables)):
        if len(members) == 1:
            return False
        scope, possible = _c_factor_support(model, members)
        if len(possible) < prod(len(model.domains[name]) for name in scope):
            return False
    return True


def _districts_with_zeros(model: Model, variables: Iterable[str]) -> Iterator[tuple[str, ...]]:
    for members in model.graph.districts(variables):
        if not all(model.mechanisms[name].is_positive for name in members):
            yield members


def _c_factor_support(model: Model, members: tuple[str, ...]) -> tuple[tuple[str, ...], Set[Cell]]:
    """A district with its parents, and their settings at which its c-factor is positive."""
    scope = model.graph.with_parents(members)
    domains = {name: model.domains[name] for name in scope}
    loose = {name: Mechanism(otherwise=uniform(len(domains[name]))) for name in scope}
    alone = Model(
        domains, model.latents, loose | {name: model.mechanisms[name] for name in members}
    )
    alone.deadline = model.deadline
    return scope, alone.support(scope)


def rules_out(model: Model, variables: Sequence[str], cells: Iterable[Cell]) -> bool:
    """Whether all these settings of these variables are impossible."""
    left: list[Setting] = list(cells)
    for own, name in enumerate(variables):
        mechanism = model.mechanisms[name]
        if not mechanism.is_positive and set(variables).issuperset(mechanism.inputs):
            setting_of = picker(tuple(variables), mechanism.inputs)
            index: dict[object, int] = {value: n for n, value in enumerate(model.domains[name])}
            left = [c for c in left if mechanism.row(setting_of(c))[index[c[own]]]]
    return not (left and model.can_reach(tuple(variables), dict.fromkeys(left, True)))
