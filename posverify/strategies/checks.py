"""Ready-made checks of a function that identifies effects, and of one that estimates them."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress

import hypothesis
from hypothesis import strategies as st

from posverify.errors import InputError, whole_number
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language.query import Query, as_query, complete_domains
from posverify.language.walk import named_values
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.models.shrink import shrink
from posverify.strategies import building, diagrams
from posverify.strategies.choices import Choices
from posverify.strategies.failure import CheckFailed as CheckFailed
from posverify.strategies.judging import (
    EstimateJudge,
    Fault,
    FormulaJudge,
    Judge,
    MustAnswer,
    Refusals,
    is_positive,
)

#: Models tried on each query while searching, and on each smaller query once a fault is known.
_MODELS, _MODELS_WHILE_SHRINKING = 4, 24
#: Simpler models to try.
_SHRINKS = 1500


def check_formulas(
    function: Callable[[Graph, Query], object],
    *,
    graphs: object = None,
    queries: object = None,
    positive: bool = False,
    refusals: Refusals = (),
    must_answer: MustAnswer = "positive",
    max_examples: int = 500,
    seed: int = 0,
) -> None:
    """Raise `CheckFailed`, with a minimal case, if `function(graph, query)` gives a wrong formula.

    The function returns a formula, as anything whose `str` parses, or a tuple of a formula and its
    condition. It refuses by returning `None` or raising one of `refusals`. A bare formula must be
    right wherever it and the effect are defined, and defined where every cell is positive. With a
    condition, it must be defined and right wherever that holds.

    `graphs` and `queries` are each a strategy or a single value, and `queries` may be a function
    from the graph to either. `positive` keeps to models with no zeros.
    """
    __tracebackhide__ = True
    judge = FormulaJudge(function, refusals, must_answer)
    _raise(_Hunt(judge, positive, seed).run(graphs, queries, max_examples), judge)


def check_estimates(
    function: Callable[[Graph, Query, dict[str, list[object]]], object],
    *,
    graphs: object = None,
    queries: object = None,
    positive: bool = False,
    refusals: Refusals = (),
    must_answer: MustAnswer = "positive",
    tolerance: float = EstimateJudge.DEFAULT_TOLERANCE,
    max_examples: int = 200,
    seed: int = 0,
) -> None:
    """Raise `CheckFailed`, with a minimal case, if `function(graph, query, table)` errs.

    Each variable of the query has a value, and the table is `counts(model)`. A number is a fault
    if it is not the effect, or if two models with different effects both produce the table. The
    function refuses by returning `None` or NaN, or by raising one of `refusals`. `must_answer`
    says where that is a fault: "positive" (an identifiable effect, and no zeros in the table),
    "identified" (wherever `check` identifies the effect) or "never".

    `graphs`, `queries` and `positive` are as in `check_formulas`.
    """
    __tracebackhide__ = True
    judge = EstimateJudge(function, refusals, must_answer, tolerance)
    _raise(_Hunt(judge, positive, seed).run(graphs, queries, max_examples), judge)


def assert_formula(
    function: Callable[[Graph, Query], object],
    graph: object,
    query: object,
    model: Model,
    *,
    refusals: Refusals = (),
    must_answer: MustAnswer = "positive",
) -> None:
    """One case of `check_formulas`."""
    __tracebackhide__ = True
    judge = FormulaJudge(function, refusals, must_answer)
    _raise(judge.fault(*_case(graph, query, model), model), judge)


def assert_estimate(
    function: Callable[[Graph, Query, dict[str, list[object]]], object],
    graph: object,
    query: object,
    model: Model,
    twin: Model | None = None,
    *,
    refusals: Refusals = (),
    must_answer: MustAnswer = "positive",
    tolerance: float = EstimateJudge.DEFAULT_TOLERANCE,
) -> None:
    """One case of `check_estimates`. A `twin` has the model's observations and another effect."""
    __tracebackhide__ = True
    judge = EstimateJudge(function, refusals, must_answer, tolerance)
    diagram, asked = _case(graph, query, model)
    if twin is None:
        for cell in asked.cells(model.domains):
            _raise(judge.fault(diagram, cell, model), judge)
        return
    _case(diagram, asked, twin)
    pair = Pair(diagram, asked, (model, twin), (model.effect(asked), twin.effect(asked)))
    if flaw := pair.flaw():
        raise InputError(f"the model and its twin are no pair: {flaw}")
    _raise(judge.fault_on(pair), judge)


def _case(graph: object, query: object, model: object) -> tuple[Graph, Query]:
    diagram = as_graph(graph)
    asked = as_query(query, diagram)
    if not isinstance(model, Model):
        raise InputError(f"the model must be a Model, not {type(model).__name__}")
    if misfit := model.misfit(diagram):
        raise InputError(f"the model is not a model of the graph: {misfit}")
    complete_domains(asked.variables, model.domains, [asked.formula])
    return diagram, asked


def _raise(fault: Fault | None, judge: Judge) -> None:
    __tracebackhide__ = True
    if fault:
        raise CheckFailed(fault, judge) from fault.cause


class _Hunt:
    """Hypothesis finds and shrinks the graph and the query. The model is simplified afterwards.

    Models drawn along with the graph would change at random whenever the graph did, and so would
    stop it from shrinking. Here each smaller graph gets many fresh ones.
    """

    def __init__(self, judge: Judge, positive: bool, seed: int) -> None:
        self.judge, self.positive, self.seed = judge, positive, whole_number(seed, "seed", 0)
        #: Once a fault is known, the outcome on each graph and query tried since.
        self.outcomes: dict[tuple[Graph, Query], Fault | None] = {}

    def run(self, graphs: object, queries: object, max_examples: int) -> Fault | None:
        if graphs is None:
            graphs = diagrams.graphs()
        if not isinstance(graphs, st.SearchStrategy):
            graphs = st.just(as_graph(graphs))

        @st.composite
        def cases(draw: st.DrawFn) -> tuple[Graph, Query, int]:
            graph = as_graph(draw(graphs))
            asked = diagrams.queries if queries is None else queries
            asked = asked(graph) if callable(asked) else asked
            query = as_query(draw(asked) if isinstance(asked, st.SearchStrategy) else asked, graph)
            return graph, query, draw(st.integers(0, 2**32))

        options = hypothesis.settings(
            max_examples=whole_number(max_examples, "max_examples", 1),
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        with suppress(hypothesis.errors.NoSuchExample):
            hypothesis.find(cases(), self._fails, settings=options, random=random.Random(self.seed))
        if not self.outcomes:
            return None
        failed = [(fault, query) for (_, query), fault in self.outcomes.items() if fault]
        return self._simplified(*min(failed, key=lambda case: _extent(case[0])))

    def _fails(self, case: tuple[Graph, Query, int]) -> bool:
        graph, query, salt = case
        if (graph, query) not in self.outcomes:
            tries = _MODELS_WHILE_SHRINKING if self.outcomes else _MODELS
            fault = next(self._faults(graph, query, salt, tries), None)
            if not (fault or self.outcomes):
                return False
            self.outcomes[graph, query] = fault
        return self.outcomes[graph, query] is not None

    def _faults(self, graph: Graph, query: Query, salt: int, tries: int) -> Iterator[Fault]:
        choose = Choices(random.Random(f"{self.seed} {salt} {graph} {query}").randrange)
        for turn in range(tries):
            domains = building.choose_domains(choose, graph, {}, named_values(query.formula), 3)
            model = building.choose_model(choose, graph, domains, self.positive or turn % 4 == 0)
            asked = query
            if isinstance(self.judge, EstimateJudge):
                asked = choose.one_of(list(query.cells(domains)))
            if fault := self.judge.fault(graph, asked, model):
                yield fault

    def _simplified(self, fault: Fault, query: Query) -> Fault:
        faults = [fault]

        def fails(model: Model) -> bool:
            if self.positive and not is_positive(model):
                return False
            # Where a domain has shrunk, a value that we chose for the query moves down with it.
            cell, domains = faults[-1].query, model.domains
            moved = {n: domains[n][-1] for n, v in cell.values.items() if v not in domains[n]}
            found = self.judge.fault(fault.graph, cell.at(moved), model)
            faults.extend([found] if found else [])
            return found is not None

        shrink([fault.model], fails, _SHRINKS, needed=named_values(query.formula))
        return faults[-1]


def _extent(fault: Fault) -> tuple[int, int, int]:
    graph = fault.graph
    edges = len(graph.drawn_directed + graph.drawn_bidirected)
    return len(graph.nodes + graph.latent), edges, len(fault.query.terms)
