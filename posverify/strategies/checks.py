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
    DEFAULT_TOLERANCE,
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
    """Raise `CheckFailed`, with a minimal case, if a function gives a wrong formula.

    A bare formula must be right wherever it and the effect are defined, and defined where every
    cell is positive. With a condition, it must be defined and right wherever that holds.

    Args:
        function: Takes a graph and a query. It returns a formula, as anything whose `str` parses,
            or a tuple of a formula and its condition, or `None` to refuse.
        graphs: A strategy, or one graph.
        queries: A strategy, one query, or a function from the graph to either.
        positive: Keep to models with no zeros.
        refusals: An exception type, or a tuple of them, that also means a refusal.
        must_answer: With "never", a refusal is no fault even where the effect has no hedge.
        max_examples: How many queries to try, each on four models.
        seed: With the same code and libraries, one seed gives one run.

    >>> def identified(graph, query):
    ...     return identify(graph, query).formula
    >>> check_formulas(identified, max_examples=10)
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
    tolerance: float = DEFAULT_TOLERANCE,
    max_examples: int = 200,
    seed: int = 0,
) -> None:
    """Raise `CheckFailed`, with a minimal case, if a function gives a wrong estimate.

    A number is a fault if it is not the effect, or if two models with different effects both
    produce the table.

    Args:
        function: Takes a graph, a query in which each variable has a value, and the table
            `counts(model)`. It returns a number, or `None` or NaN to refuse.
        graphs, queries, positive, refusals, max_examples, seed: As in `check_formulas`.
        must_answer: Where a refusal is a fault: "positive" (the effect has no hedge and the table
            no zeros), "identified" (wherever `check` identifies the effect) or "never".
        tolerance: How far from the effect a number may be.

    >>> check_estimates(lambda graph, query, table: 0.5, graphs="X -> Y")
    Traceback (most recent call last):
    posverify.strategies.failure.CheckFailed: <lambda> gives 0.5, but the effect is ...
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
    """Judge one case of `check_formulas`. The regression test that a failure prints calls this.

    Args:
        function, refusals, must_answer: As in `check_formulas`.
        graph, query: The question that the function is asked.
        model: The model of that graph on which its answer is tried.

    >>> model = Model.from_equations("X = U; Y = X", {"U": "1/2"})
    >>> assert_formula(lambda graph, query: "P(Y | X)", "X -> Y", "P(Y | do(X))", model)
    """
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
    tolerance: float = DEFAULT_TOLERANCE,
) -> None:
    """Judge one case of `check_estimates`. The regression test that a failure prints calls this.

    Args:
        function, refusals, must_answer, tolerance: As in `check_estimates`.
        graph, query: The question. The function is asked about each of its cells.
        model: The model of that graph whose table it is given.
        twin: A model with the same observations and another effect. Any number is then a fault.

    >>> model = Model.from_equations("X = U; Y = X", {"U": "1/2"})
    >>> assert_estimate(lambda graph, query, table: 1.0, "X -> Y", "P(Y=1 | do(X=1))", model)
    """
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
    asked = as_query(query, diagram, counterfactual=True)
    if not isinstance(model, Model):
        raise InputError(f"the model must be a Model, not {type(model).__name__}")
    if misfit := model.misfit(diagram):
        raise InputError(f"the model is not a model of the graph: {misfit}")
    complete_domains(asked.variables, model.domains, [asked.mentioned])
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
            asked = draw(asked) if isinstance(asked, st.SearchStrategy) else asked
            return graph, as_query(asked, graph, counterfactual=True), draw(st.integers(0, 2**32))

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
            domains = building.choose_domains(choose, graph, {}, named_values(query.mentioned), 3)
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
            cell = cell.respelled(lambda name, v: v if v in domains[name] else domains[name][-1])
            found = self.judge.fault(fault.graph, cell, model)
            faults.extend([found] if found else [])
            return found is not None

        shrink([fault.model], fails, _SHRINKS, needed=named_values(query.mentioned))
        return faults[-1]


def _extent(fault: Fault) -> tuple[int, int, int]:
    graph = fault.graph
    edges = len(graph.drawn_directed + graph.drawn_bidirected)
    return len(graph.nodes + graph.latent), edges, len(fault.query.terms)
