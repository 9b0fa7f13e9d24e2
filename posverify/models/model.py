"""A structural causal model: independent latents and one mechanism for each variable."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, product
from math import inf, prod
from operator import attrgetter
from typing import Any, NamedTuple

from posverify.deadline import Deadline
from posverify.elimination import Cell, summed_to
from posverify.errors import InputError, TooLarge, kind_of, listing, require_mapping, whole_number
from posverify.graphs.graph import Graph, reachable, topological_order
from posverify.language.numbers import parse_number
from posverify.language.query import Domains, Query, as_domains, require_value
from posverify.models.distribution import Distribution
from posverify.models.equations import tabulate
from posverify.models.inference import weigh
from posverify.models.mechanism import Mechanism, Row, Setting, always, certain, noise
from posverify.models.storing import read_parts, validate, write_parts
from posverify.remembering import remembered

#: After this many passes for cells of one query, all its cells are computed in one.
_MANY_ASKED, _MOST_CELLS_AT_ONCE = 8, 50_000


class _Effects(NamedTuple):
    """The chances of outcomes with conditions, and of the first `given` values alone."""

    tops: Mapping[Cell, Fraction]
    bottoms: Mapping[Cell, Fraction]
    given: int

    def at(self, cell: Cell) -> Fraction | None:
        bottom = self.bottoms.get(cell[: self.given])
        return self.tops.get(cell, Fraction(0)) / bottom if bottom else None


class Model:
    """A structural causal model with discrete variables, in exact arithmetic.

    It has independent latents, and for each observed variable a mechanism: a distribution over its
    values at each setting of its parents and latents. Marginals come from variable elimination, so
    the joint table is never built. Most models are made by `from_equations` or `from_dict`.

    Args:
        domains: Each observed variable's values, as text.
        latents: Each latent's probabilities, for its values 0, 1 and so on.
        mechanisms: A `Mechanism` for each observed variable.
        deadline: Bounds the time that the marginals may take.

    The first model of Example 5.1 in Hwang, Choe, Kwon and Lee (2024) is a front door in which Z=1
    never occurs with X=0. The intervention reaches that cell, though no observation does:

    >>> model = Model.from_equations(
    ...     "X = U1; Z = X and U2; Y = Z and not U1 and U3",
    ...     latents={"U1": "1/2", "U2": "1/2", "U3": "1/5"},
    ... )
    >>> model.probability({"X": 0, "Z": 1})
    Fraction(0, 1)
    >>> model.effect("P(X=0, Y=1 | do(Z=1))")
    Fraction(1, 10)
    >>> model.graph.bidirected
    (('X', 'Y'),)
    """

    def __init__(
        self,
        domains: Domains,
        latents: Mapping[str, Row],
        mechanisms: Mapping[str, Mechanism],
        deadline: Deadline | None = None,
    ) -> None:
        self.domains: Domains = {name: tuple(values) for name, values in domains.items()}
        self.latents: Mapping[str, Row] = dict(latents)
        self.mechanisms: Mapping[str, Mechanism] = dict(mechanisms)
        self.deadline = deadline or Deadline()
        #: The values of each latent and of each variable.
        self.values: dict[str, Sequence[str | int]] = {
            **{name: range(len(row)) for name, row in latents.items()},
            **domains,
        }
        if clash := sorted(self.latents.keys() & self.domains.keys()):
            raise InputError(f"{clash[0]} is both a latent and an observed variable")
        if odd := sorted(self.mechanisms.keys() ^ self.domains.keys()):
            raise InputError(f"{odd[0]} needs both a domain and a mechanism")
        validate(self.values, self.latents, self.mechanisms)
        variables = topological_order({name: self.readers[name] for name in domains})
        #: Latents and variables, each after its inputs, and each latent as late as it can be.
        self.order = tuple(dict.fromkeys(n for v in variables for n in (*mechanisms[v].inputs, v)))

    @classmethod
    def completed(
        cls,
        domains: Domains,
        latents: Mapping[str, Row],
        mechanisms: Mapping[str, Mechanism],
        deadline: Deadline | None = None,
    ) -> Model:
        """The model of these parts, less the unread. A variable with no mechanism is uniform."""
        own = {n: mechanisms.get(n) or noise(domains[n]) for n in domains}
        read = {other for mechanism in own.values() for other in mechanism.inputs}
        return cls(domains, {u: row for u, row in latents.items() if u in read}, own, deadline)

    @classmethod
    def from_equations(
        cls,
        equations: str | Mapping[str, str | Callable[..., object]],
        latents: Mapping[str, object] | None = None,
        domains: Mapping[str, object] | None = None,
    ) -> Model:
        """Build a model from structural equations.

        Args:
            equations: Text such as `"X = U1; Z = X and U2"`, which is interpreted and never
                executed. Or a dict from each variable to its text or to a function, whose
                parameters name its inputs.
            latents: For each latent, the chance of a 1, or the list of chances of 0, 1 and so on.
            domains: Values or sizes. By default a variable has all that its equation can give, and
                at least two.

        >>> model = Model.from_equations({"dose": lambda U: 10 * U}, {"U": [0.5, 0.3, 0.2]})
        >>> model.domains
        {'dose': ('0', '10', '20')}
        """
        require_mapping({} if latents is None else latents, "latents")
        if not isinstance(equations, str):
            require_mapping(equations, "equations that are not text")
        rows = {}
        for name, chance in (latents or {}).items():
            stated = chance if isinstance(chance, list | tuple) else [chance]
            row = tuple(parse_number(p, f"the latent {name}") for p in stated)
            rows[name] = row if stated is chance else (1 - row[0], row[0])
        found, mechanisms = tabulate(equations, rows, as_domains(domains))
        return cls(found, rows, mechanisms)

    @classmethod
    def from_dict(cls, data: object, domains: Domains, place: str = "the model") -> Model:
        """Read what `to_dict` wrote. `place` names the model in errors."""
        require_mapping(domains, "domains")
        parts = read_parts(data, place)
        try:
            return cls(domains, *parts)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        """The latents and the mechanisms. The domains are stored beside them."""
        return write_parts(self.latents, self.mechanisms)

    @cached_property
    def readers(self) -> dict[str, list[str]]:
        """The variables that each latent and each variable feeds."""
        readers: dict[str, list[str]] = {name: [] for name in self.values}
        for name, mechanism in self.mechanisms.items():
            for other in mechanism.inputs:
                readers[other].append(name)
        return readers

    @cached_property
    def graph(self) -> Graph:
        """The graph that the mechanisms' inputs draw."""
        shared = [name for name in self.latents if len(self.readers[name]) > 1]
        edges = [(name, fed) for name in (*self.domains, *shared) for fed in self.readers[name]]
        return Graph(edges, nodes=self.domains, latent=shared)

    def misfit(self, graph: Graph) -> str | None:
        """Why this is not a model of the graph, or `None` if it is one."""
        if odd := sorted(self.domains.keys() ^ set(graph.nodes)):
            return f"only one of the model and the graph has {listing(odd)}"
        for name, mechanism in self.mechanisms.items():
            for other in mechanism.inputs:
                if other in self.domains and other not in graph.parents[name]:
                    return f"{name} reads {other}, but the graph has no edge {other} -> {name}"
        for name in self.latents:
            if not graph.may_confound(fed := sorted(self.readers[name])):
                return f"{name} feeds {listing(fed)}, which share no hidden cause in the graph"
        return None

    def intervene(self, values: Mapping[str, object]) -> Model:
        """The model in which these variables are set to these values."""
        settings = self._checked(values).items()
        return self._with_roots({n: always(value, self.domains[n]) for n, value in settings})

    def _with_roots(self, roots: Mapping[str, Mechanism]) -> Model:
        """The model with these mechanisms, which have no inputs. So it needs no new checks."""
        model = object.__new__(Model)
        model.domains, model.latents, model.values = self.domains, self.latents, self.values
        model.order, model.deadline = self.order, self.deadline
        model.mechanisms = {**self.mechanisms, **roots}
        return model

    @remembered
    def marginal(self, variables: tuple[str, ...]) -> dict[tuple[str, ...], Fraction]:
        """The probability of each possible setting of these variables."""
        return self.joint(variables, {})

    def distribution(self, variables: Iterable[str] | None = None) -> Distribution:
        """The distribution of these variables, or of all."""
        if isinstance(variables, str):
            variables = [variables]
        if not isinstance(variables, Iterable | None):
            raise InputError(f"variables must be a list of names, not {kind_of(variables)}")
        names = tuple(dict.fromkeys(self.domains if variables is None else variables))
        cells = self.marginal(names)
        return Distribution({name: self.domains[name] for name in names}, cells)

    def probability(self, event: Mapping[str, object]) -> Fraction:
        """The chance that these variables have these values."""
        return self.joint((), event).get((), Fraction(0))

    def joint(
        self, variables: tuple[str, ...], event: Mapping[str, object]
    ) -> dict[tuple[str, ...], Fraction]:
        """The probability of each possible setting of these variables together with an event."""
        self._require(variables)
        evidence = self._checked(event)
        steps = self._steps([*variables, *evidence])
        weights, scale = weigh(steps, self.values, variables, evidence, self.deadline)
        return {cell: Fraction(weight, scale) for cell, weight in weights.items()}

    def support(self, variables: tuple[str, ...]) -> Set[tuple[str, ...]]:
        """The possible settings of these variables."""
        return self.marginal(variables).keys()

    def can_reach(self, variables: tuple[str, ...], cells: Sequence[Cell]) -> bool:
        """Whether any of these settings is possible, at a cost that grows with their number."""
        alarm = "!" + max(self.values, key=len)
        rings = Mechanism(variables, dict.fromkeys(cells, certain(1, 2)), certain(0, 2))
        steps, evidence = self._steps(variables) | {alarm: rings}, {alarm: "1"}
        if len(cells) == 1:
            evidence |= dict(zip(variables, *cells, strict=True))
        values = self.values | {alarm: ("0", "1")}
        return bool(weigh(steps, values, (), evidence, self.deadline)[0])

    def effect(self, cell: Query | str) -> Fraction | None:
        """A query with every value stated. `None` if its conditioning event is impossible."""
        query = cell if isinstance(cell, Query) else Query.parse(cell)
        if type(query) is not Query:
            from posverify.models.regimes import counterfactual_effect

            return counterfactual_effect(self, query)
        names, values = query.variables, query.values
        if unset := [name for name in names if name not in values]:
            raise InputError(f"the query gives no value for {listing(unset)}")
        self._checked(values)
        # One pass serves every value of the last outcome, or every cell once many are asked for.
        shape, setting = (names, len(query.do), len(query.given)), tuple(values.values())
        self._asked[shape].add(setting[:-1])
        cells = prod(len(self.domains[name]) for name in names)
        if len(self._asked[shape]) >= _MANY_ASKED and cells <= _MOST_CELLS_AT_ONCE:
            with suppress(TooLarge):
                return self._effects(*shape, ()).at(setting)
        return self._effects(*shape, setting[:-1]).at(setting[-1:])

    @cached_property
    def _asked(self) -> dict[object, set[Cell]]:
        return defaultdict(set)

    @remembered
    def _effects(
        self, names: tuple[str, ...], treatments: int, conditions: int, held: Cell
    ) -> _Effects:
        """The effects in the cells of a query whose first values are `held`.

        Its `names` are so many treatments, then so many conditions, and then the outcomes.
        """
        event, free = dict(zip(names, held, strict=False)), names[len(held) :]
        roots = {
            name: always(event.pop(name), self.domains[name]) if held else noise(self.domains[name])
            for name in names[:treatments]
        }
        world, outcomes = self._with_roots(roots), names[treatments + conditions :]
        tops, before = world.joint(free, event), tuple(n for n in free if n not in outcomes)
        given = {name: value for name, value in event.items() if name not in outcomes}
        bottoms = summed_to((free, tops), before) if given == event else world.joint(before, given)
        return _Effects(tops, bottoms, len(before))

    def sample(self, size: int, seed: int = 0) -> dict[str, list[str]]:
        """Independent draws, as a dict of columns."""
        size = whole_number(size, "the size of a sample", 0)
        rng = random.Random(whole_number(seed, "seed", 0))
        columns: dict[str, list[Any]] = {}
        for name in self.order:
            mechanism = self.mechanism(name)
            places: dict[tuple[Any, ...], list[int]] = {}
            inputs = [columns[other] for other in mechanism.inputs]
            for place, setting in enumerate(zip(*inputs, strict=True) if inputs else [()] * size):
                places.setdefault(setting, []).append(place)
            column = columns[name] = [None] * size
            for setting, group in places.items():
                sums = [float(p) for p in accumulate(mechanism.row(setting))]
                draws: Any = rng.choices(self.values[name], cum_weights=sums, k=len(group))
                for place, value in zip(group, draws, strict=True):
                    column[place] = value
        return {name: columns[name] for name in self.domains}

    def mechanism(self, name: str) -> Mechanism:
        """A variable's mechanism, or a latent's distribution as one with no inputs."""
        return self.mechanisms.get(name) or Mechanism(otherwise=self.latents[name])

    def table(self, mechanism: Mechanism, most: float = inf) -> dict[Setting, Row]:
        """A mechanism's row at every setting of its inputs. Empty if they are more than `most`."""
        values = [self.values[other] for other in mechanism.inputs]
        settings = product(*values) if prod(map(len, values)) <= most else ()
        return {setting: mechanism.row(setting) for setting in settings}

    def with_mechanisms(self, changed: Mapping[str, Mechanism]) -> Model:
        """The model with these mechanisms or latents in place, less the latents that none reads.

        A variable whose rows are shorter than before loses its last values.
        """
        own = {name: changed.get(name, old) for name, old in self.mechanisms.items()}
        latents = {
            u: changed[u].row(()) if u in changed else row for u, row in self.latents.items()
        }
        domains = {name: self.domains[name][: len(m.distinct_rows[0])] for name, m in own.items()}
        return Model.completed(domains, latents, own, self.deadline)

    def _steps(self, names: Iterable[str]) -> dict[str, Mechanism]:
        needed = reachable(names, lambda name: self.mechanism(name).inputs)
        return {name: self.mechanism(name) for name in self.order if name in needed}

    def _require(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self.domains]:
            raise InputError(
                f"the model has no variable {unknown[0]}; it has {listing(self.domains)}"
            )

    def _checked(self, values: Mapping[str, object]) -> dict[str, str]:
        require_mapping(values, "the values")
        self._require(values)
        for name, value in values.items():
            require_value(name, str(value), self.domains)
        return {name: str(value) for name, value in values.items()}

    def __eq__(self, other: object) -> bool:
        parts = attrgetter("domains", "latents", "mechanisms")
        return isinstance(other, Model) and parts(self) == parts(other)

    def __hash__(self) -> int:
        return hash(frozenset(self.domains.items()))

    def __repr__(self) -> str:
        return f"Model.from_dict({self.to_dict()!r}, domains={self.domains!r})"
