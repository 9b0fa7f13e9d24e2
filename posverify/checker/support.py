"""How a model's support relates to a table's."""

from collections.abc import Iterable, Sequence

from posverify.checker.mechanism import Mechanism, Setting, uniform
from posverify.checker.model import Model
from posverify.language.evaluate import Cell, Marginals


def has_support_of(model: Model, table: Marginals) -> bool:
    """Whether exactly the table's cells are possible."""
    names = tuple(table.domains)
    return model.marginal(names).keys() == table.marginal(names).keys()


def allows_all_of(model: Model, table: Marginals) -> bool:
    """Whether each of the table's cells is possible: that is, positive in every c-factor."""
    graph = model.graph
    for members in graph.districts():
        mechanisms = {name: model.mechanisms[name] for name in members}
        if all(mechanism.is_positive for mechanism in mechanisms.values()):
            continue
        first = mechanisms[members[0]]
        if len(members) == 1 and model.latents.keys().isdisjoint(first.inputs):
            place = {value: index for index, value in enumerate(model.domains[members[0]])}
            cells = table.marginal(first.inputs + members)
            if not all(first.row(cell[:-1])[place[cell[-1]]] for cell in cells):
                return False
            continue
        scope = graph.with_parents(members)
        domains = {name: model.domains[name] for name in scope}
        loose = {name: Mechanism(otherwise=uniform(len(domains[name]))) for name in scope}
        alone = Model(domains, model.latents, loose | mechanisms)
        alone.deadline = model.deadline
        if not table.marginal(scope).keys() <= alone.marginal(scope).keys():
            return False
    return True


def rules_out(model: Model, variables: Sequence[str], cells: Iterable[Cell]) -> bool:
    """Whether all these settings of these variables are impossible."""
    left: list[Setting] = list(cells)
    for own, name in enumerate(variables):
        mechanism = model.mechanisms[name]
        if not mechanism.is_positive and set(variables).issuperset(mechanism.inputs):
            places = [variables.index(other) for other in mechanism.inputs]
            index: dict[object, int] = {value: n for n, value in enumerate(model.domains[name])}
            left = [c for c in left if mechanism.row(tuple([c[p] for p in places]))[index[c[own]]]]
    return not (left and model.can_reach(tuple(variables), dict.fromkeys(left, True)))
