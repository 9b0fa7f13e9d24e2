"""Models built from choices. Every probability is a number of twelfths, so counts stay small."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, repeat

from posverify import limits
from posverify.errors import InputError, whole_number
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, padded
from posverify.models.generate import RandomModels
from posverify.models.mechanism import Mechanism, Row
from posverify.models.model import Model
from posverify.models.shrink import intricacy
from posverify.strategies.choices import Choices
from posverify.strategies.writing import ReadableModel

PARTS = 12
#: A mechanism reads only as many of its inputs as keep it within this many rows.
MAX_ROWS = 144
#: Hypothesis gives up on an example that makes a few thousand choices.
_ROWS_IN_ALL = 1500


def require_small(stated: Domains, max_values: int) -> None:
    whole_number(max_values, "max_values", 2, limits.STRATEGY_VALUES)
    for name, values in stated.items():
        if len(values) > limits.STRATEGY_VALUES:
            raise InputError(
                f"{name} has {len(values):,} values; the limit here is {limits.STRATEGY_VALUES}"
            )


def choose_domains(
    choose: Choices, graph: Graph, stated: Domains, named: Domains, max_values: int
) -> Domains:
    """The stated domains, and for the other variables small ones that hold the named values."""
    sizes = [2, 2, *range(2, max_values + 1)]
    domains = {
        name: stated.get(name) or padded(named.get(name, ()), choose.one_of(sizes))
        for name in graph.nodes
    }
    require_small(domains, max_values)
    return domains


class _Twelfths(RandomModels):
    """Each row is one choice from a list that starts with the simplest, and so shrinks well."""

    def __init__(self, choose: Choices, positive: bool, most_rows: int) -> None:
        self.choose, self.positive, self.most_rows = choose, positive, most_rows

    def below(self, count: int) -> int:
        return self.choose.below(count)

    def latent_size(self) -> int:
        return 2 + self.choose.chance(1, 5)

    def inputs(self, offered: list[str]) -> list[str]:
        return [other for other in offered if self.choose.chance(11, 12)]

    def rows(self, size: int) -> Iterator[Row]:
        menu = self.choose.one_of(_menus(size)[-1 if self.positive else 0 :])
        return map(self.choose.one_of, repeat(menu))

    def row(self, size: int, zeros: float = 0) -> Row:
        return self.choose.one_of(rows_on((True,) * size))


def choose_model(choose: Choices, graph: Graph, domains: Domains, positive: bool) -> Model:
    most = min(MAX_ROWS, max(limits.STRATEGY_VALUES, _ROWS_IN_ALL // max(1, len(graph.nodes))))
    model = _Twelfths(choose, positive, most).model(graph, domains)
    mechanisms = dict(model.mechanisms)
    for name in graph.order:
        while not positive and choose.chance(1, 3):
            mechanisms[name] = with_zero(choose, mechanisms[name], domains)
    return tidied(domains, model.latents, mechanisms)


def with_zero(choose: Choices, mechanism: Mechanism, domains: Domains) -> Mechanism:
    """Rule one value out at some values of the parents, whatever the latents are."""
    where = {
        place: choose.one_of(domains[name])
        for place, name in enumerate(mechanism.inputs)
        if name in domains and choose.chance(3, 4)
    }
    rows = dict(mechanism.rows)
    size = len(next(iter(rows.values())))
    banned = size - 1 - choose.below(size)
    for setting, row in rows.items():
        if size > 1 and all(setting[place] == value for place, value in where.items()):
            heir = max((i for i in range(size) if i != banned), key=row.__getitem__)
            moved = list(row)
            moved[heir], moved[banned] = row[heir] + row[banned], Fraction(0)
            rows[setting] = tuple(moved)
    return Mechanism(mechanism.inputs, rows)


def reweighted(choose: Choices, row: Row) -> Row:
    """A row with the same possible values."""
    return choose.one_of(rows_on(tuple(map(bool, row))) or [row])


def spelled_out(model: Model) -> dict[str, Mechanism]:
    """The mechanisms, with a row for every setting."""
    return {name: Mechanism(m.inputs, model.table(m)) for name, m in model.mechanisms.items()}


def tidied(
    domains: Domains, latents: Mapping[str, Row], mechanisms: Mapping[str, Mechanism]
) -> Model:
    """The model of these spelled-out mechanisms, less the inputs and latents that do nothing."""
    short = {name: m.without_idle_inputs().abridged() for name, m in mechanisms.items()}
    read = {other for mechanism in short.values() for other in mechanism.inputs}
    return ReadableModel(domains, {u: row for u, row in latents.items() if u in read}, short)


@cache
def rows_on(possible: tuple[bool, ...]) -> list[Row]:
    """Every row that is positive at just these places, the simplest first."""
    rows = []
    for cuts in combinations(range(1, PARTS), sum(possible) - 1):
        shares = iter([Fraction(b - a, PARTS) for a, b in pairwise((0, *cuts, PARTS))])
        rows.append(tuple(next(shares) if yes else Fraction(0) for yes in possible))
    return sorted(rows, key=intricacy)


@cache
def _menus(size: int) -> list[list[Row]]:
    """Lists to take a mechanism's rows from: certain ones, a mixture, and last positive ones."""

    def on(places: Iterable[int]) -> list[Row]:
        return rows_on(tuple(place in places for place in range(size)))

    certain = [row for place in range(size) for row in on([place])]
    pairs = [row for places in combinations(range(size), 2) for row in on(places)[:3]]
    positive = on(range(size))
    mixed = certain * 2 + pairs + positive[: 3 * size]
    return [certain, mixed, mixed, positive, positive, positive]
