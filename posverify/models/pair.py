"""Two models that agree on the observations and disagree on an effect. The kernel checks them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

from posverify.deadline import Deadline
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.kernel import Refused, language, results
from posverify.kernel import models as kernel
from posverify.language.counterfactual import stored_query
from posverify.language.numbers import parse_number, ratio_text
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, Query, as_domains
from posverify.language.terms import TRUE, Condition, Prob, postorder
from posverify.language.walk import variables_of
from posverify.models.definitions import definitions
from posverify.models.fields import field_of
from posverify.models.metering import metered
from posverify.models.model import Model

if TYPE_CHECKING:
    from posverify.models.strata import Gap
    from posverify.models.table import Table

PAIR_FORMAT = "posverify-pair/1"
_kernel_graph = lru_cache(maxsize=4)(language.Graph)
_SOURCES: WeakKeyDictionary[Table, kernel.Source] = WeakKeyDictionary()


def counted(table: Table) -> dict[str, Any]:
    """The table as a proof holds it."""
    rows = list(map(list, table.rows()))
    counts = {"counts": table.weights.tolist(), "people": table.counted}
    return {"columns": list(table.domains), "rows": rows, **counts}


def _source(like: kernel.Model, data: Table | Model) -> kernel.Source:
    """The kernel's own reading of the data. A table is read once for all its pairs."""
    if isinstance(data, Model):
        return kernel.Model(like.graph, like.domains, data.to_dict())
    if data not in _SOURCES or _SOURCES[data].graph is not like.graph:
        _SOURCES[data] = kernel.Table(like.graph, like.domains, counted(data))
    return _SOURCES[data]


@dataclass(frozen=True)
class Pair:
    """The certificate that one cell of a query is not identifiable."""

    graph: Graph
    query: Query
    models: tuple[Model, Model]
    #: `None` where the query's conditioning event is impossible.
    effects: tuple[Fraction | None, Fraction | None]
    #: What the common distribution is claimed to meet.
    condition: Condition = TRUE

    @property
    def domains(self) -> Domains:
        return self.models[0].domains

    @cached_property
    def written(self) -> dict[str, Any]:
        """`to_dict()`, kept for the kernel to read."""
        return self.to_dict()

    @cached_property
    def _accepted(self) -> list[kernel.Model] | str:
        pair, listed = self.written, definitions([self.query], [self.condition], self.domains)
        defined = language.defined_in({"definitions": listed})
        try:
            with metered(self.models[0].deadline):
                graph = _kernel_graph(pair["graph"])
                return results.check_pair(graph, pair["domains"], pair, defined)
        except Refused as fault:
            return str(fault)
        except InputError:
            raise
        except results.DAMAGED as fault:
            return f"it is malformed ({fault!r})"

    def flaw(self) -> str | None:
        """Why the pair does not show its claim, or `None` if it does."""
        return self._accepted if isinstance(self._accepted, str) else None

    def fits(self, data: Table | Model, shown: str, gaps: Sequence[Gap] = ()) -> bool:
        """Whether the pair has no flaw, shares this much with the data, and fills no gap."""
        if isinstance(self._accepted, str):
            return False
        model = self._accepted[0]
        with suppress(Refused), metered(self.models[0].deadline):
            empty = [dict(zip(gap.scope, cell, strict=True)) for gap in gaps for cell in gap.cells]
            model.require_fits(_source(model, data), shown, empty)
            return True
        return False

    def lift_deadline(self) -> None:
        """Once a search hands its pair over, the search's time limit no longer binds the models."""
        for model in self.models:
            model.deadline = Deadline()

    def to_dict(self, stored: Callable[[Model], dict[str, Any]] = Model.to_dict) -> dict[str, Any]:
        return {
            "format": PAIR_FORMAT,
            "graph": str(self.graph),
            "domains": {name: list(values) for name, values in self.domains.items()},
            "query": self.query.to_dict(),
            **({} if self.condition is TRUE else {"condition": str(self.condition)}),
            "models": list(map(stored, self.models)),
            "effects": [None if p is None else ratio_text(p) for p in self.effects],
        }

    @classmethod
    def from_dict(cls, data: object, place: str = "the certificate") -> Self:
        if (found := field_of(data, "format", str, place)) != PAIR_FORMAT:
            raise InputError(f"{place} has the format {found!r}, not {PAIR_FORMAT!r}")
        graph = Graph.parse(field_of(data, "graph", str, place))
        domains = as_domains(field_of(data, "domains", dict, place))
        if lacking := [node for node in graph.nodes if node not in domains]:
            raise InputError(f"{place} gives no domain for {listing(lacking)}")
        graph.require(domains, f"the list of domains in {place}")
        stated = field_of(data, "query", dict, place)
        parts = (field_of(stated, key, dict, "the query", {}) for key in ("outcome", "do", "given"))
        query = stored_query(list(parts), domains)
        query.require_fit(graph)
        query.require_values(domains)
        models, effects = (field_of(data, key, list, place) for key in ("models", "effects"))
        if len(models) != 2 or len(effects) != 2:
            raise InputError(f"{place} must hold two models and two effects")
        first, second = (Model.from_dict(m, domains, f"model {n}") for n, m in enumerate(models, 1))
        one, other = (None if p is None else parse_number(p, "the effects") for p in effects)
        condition = parse_condition(field_of(data, "condition", str, place, "true"))
        if any(isinstance(node, Prob) and node.do for node in postorder(condition)):
            raise InputError("a condition speaks of the observations, so it cannot hold do(...)")
        graph.require(variables_of(condition), "the condition")
        return cls(graph, query, (first, second), (one, other), condition)
