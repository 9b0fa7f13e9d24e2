"""Whether a user's function is right on one model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any, ClassVar, Literal, get_args

from posverify import limits
from posverify.errors import InputError, require_choice
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.numbers import value_text
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.printing import terms_text
from posverify.language.query import Query
from posverify.language.walk import variables_of
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.smt.answers import symbol_values
from posverify.tasks.identify import identify

#: Where a refusal is a fault: on identifiable effects when every cell is positive, on every effect
#: that the table's support identifies, or nowhere.
MustAnswer = Literal["positive", "identified", "never"]
Refusals = type[Exception] | tuple[type[Exception], ...]
COUNT = "count"
DEFAULT_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Fault:
    graph: Graph
    query: Query
    model: Model
    message: str
    #: A second model with the same observations and another effect.
    twin: Model | None = None
    cause: Exception | None = None


@dataclass(frozen=True)
class Refusal:
    how: str


def counts(model: Model) -> dict[str, list[Any]]:
    """A model's exact distribution, as a dict of columns with one row for every cell.

    The column `count` holds the smallest whole numbers in the right proportions, zeros included.

    Args:
        model: A `Model`.

    >>> counts(Model.from_equations("X = U; Y = X and V", {"U": "1/2", "V": "1/3"}))
    {'X': ['0', '0', '1', '1'], 'Y': ['0', '1', '0', '1'], 'count': [3, 0, 2, 1]}
    """
    if not isinstance(model, Model):
        raise InputError(f"counts takes a Model, not {type(model).__name__}")
    if COUNT in model.domains:
        raise InputError(f"a variable named {COUNT} would clash with the column of counts")
    if math.prod(map(len, model.domains.values())) > limits.JUDGED_MODEL_CELLS:
        raise InputError(f"the model has more than {limits.JUDGED_MODEL_CELLS:,} cells")
    names = tuple(sorted(model.domains))
    chances = model.marginal(names)
    scale = math.lcm(*(p.denominator for p in chances.values()))
    cells = list(product(*(model.domains[name] for name in names)))
    columns = {name: [cell[place] for cell in cells] for place, name in enumerate(names)}
    return {**columns, COUNT: [int(chances.get(cell, 0) * scale) for cell in cells]}


def is_positive(model: Model) -> bool:
    cells = model.marginal(tuple(sorted(model.domains)))
    return len(cells) == math.prod(map(len, model.domains.values()))


@dataclass
class Judge(ABC):
    #: The public function that repeats one of this judge's cases.
    assertion: ClassVar[str]

    function: Callable[..., object]
    refusals: Any
    must_answer: MustAnswer
    tolerance: float = DEFAULT_TOLERANCE

    def __post_init__(self) -> None:
        if not callable(self.function):
            found = type(self.function).__name__
            raise InputError(f"the thing to check must be a function, not {found}")
        stated, tolerance = self.refusals, self.tolerance
        self.refusals = tuple(stated) if isinstance(stated, tuple | list) else (stated,)
        if not all(isinstance(x, type) and issubclass(x, Exception) for x in self.refusals):
            raise InputError(f"refusals must be an exception type or a tuple of them: {stated!r}")
        require_choice(self.must_answer, "must_answer", get_args(MustAnswer))
        if not (isinstance(tolerance, int | float | Fraction) and tolerance >= 0):
            raise InputError(f"tolerance must be a number, 0 or more, not {tolerance!r}")

    @abstractmethod
    def fault(self, graph: Graph, query: Query, model: Model) -> Fault | None: ...

    def _call(self, *arguments: object) -> object:
        """What the function returns, a `Refusal`, or the unexpected exception."""
        try:
            answer = self.function(*arguments)
        except self.refusals as error:
            return Refusal(f"raises {type(error).__name__}")
        except Exception as error:
            return error
        return Refusal("returns None") if answer is None else answer


class FormulaJudge(Judge):
    """Judges `function(graph, query)`, which returns a formula, or one with its condition."""

    assertion = "assert_formula"
    _last: tuple[Graph, Query, object] | None = None

    def fault(self, graph: Graph, query: Query, model: Model) -> Fault | None:
        if not self._last or self._last[:2] != (graph, query):
            self._last = graph, query, self._call(graph, query)
        answer = self._last[2]
        if isinstance(answer, Exception):
            return Fault(graph, query, model, _raised(answer), cause=answer)
        if isinstance(answer, Refusal):
            if self.must_answer == "never" or not (found := identify(graph, query)).identifiable:
                return None
            return Fault(graph, query, model, f"{answer.how}, but the effect is {found.formula}")
        try:
            message = self._mistake(*_read(answer, graph), query, model)
        except InputError as error:
            return Fault(graph, query, model, f"returns {answer}, which cannot be read: {error}")
        if message and identify(graph, query).hedge:
            message += ". No formula is right on every positive model: the effect has a hedge"
        return Fault(graph, query, model, message) if message else None

    def _mistake(
        self, formula: t.Formula, condition: t.Condition | None, query: Query, model: Model
    ) -> str | None:
        evaluator = Evaluator(model.distribution())
        for cell in query.cells(model.domains):
            scope = symbol_values(cell.values, model.domains)
            others = sorted(condition.free.difference(scope)) if condition else ()
            if condition and not evaluator.holds(t.for_all(others, condition), scope):
                continue
            truth, defined = model.effect(cell), False
            for extra in settings(formula.free.difference(scope), model.domains):
                value = evaluator.value(formula, scope | extra)
                defined |= value is not None
                if value not in (None, truth) and (truth is not None or condition):
                    at = terms_text(t.Fixed(s.name + "'" * s.primes, v) for s, v in extra.items())
                    gives = value_text(value) + (f" at {at}" if at else "")
                    effect = f"{cell} is {value_text(truth)}"
                    return f"returns {formula}, which gives {gives} where {effect}"
            if not defined and (condition or is_positive(model)):
                met = f"{condition} holds" if condition else "every cell is positive"
                return f"returns {formula}, which is undefined for {cell} although {met}"
        return None


def _read(answer: object, graph: Graph) -> tuple[t.Formula, t.Condition | None]:
    first, second = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, None)
    formula = parse_formula(first if isinstance(first, t.Node) else str(first))
    condition = None if second is None else parse_condition(second)
    nodes = [formula, condition] if condition else [formula]
    graph.require(variables_of(*nodes), "it")
    if any(isinstance(node, t.Prob) and node.do for node in t.postorder(*nodes)):
        raise InputError("it still holds an intervention")
    return formula, condition


class EstimateJudge(Judge):
    """Judges `function(graph, cell, table)`, which returns a number."""

    assertion = "assert_estimate"

    def fault(self, graph: Graph, query: Query, model: Model) -> Fault | None:
        answer, truth = self._estimate(graph, query, model), model.effect(query)
        if isinstance(answer, Fault):
            return answer
        if isinstance(answer, Refusal):
            if self._owes_an_answer(graph, query, model):
                message = (
                    f"{answer.how}, but the table identifies the effect as {value_text(truth)}"
                )
                return Fault(graph, query, model, message)
            return None
        # A pair has this table's support, but perhaps other numbers. So it is asked about afresh.
        if (pair := _pair(graph, query, model)) and (fault := self.fault_on(pair)):
            return fault
        if truth is None or abs(answer - truth) > self.tolerance:
            message = f"gives {answer:.9g}, but the effect is {value_text(truth)}"
            return Fault(graph, query, model, message)
        return None

    def fault_on(self, pair: Pair) -> Fault | None:
        answer = self._estimate(pair.graph, pair.query, pair.models[0])
        if not isinstance(answer, float):
            return answer if isinstance(answer, Fault) else None
        one, other = map(value_text, pair.effects)
        message = (
            f"gives {answer:.9g}, but the effect is not identifiable: two models produce this "
            f"table, and it is {one} in one and {other} in the other"
        )
        return Fault(pair.graph, pair.query, pair.models[0], message, pair.models[1])

    def _estimate(self, graph: Graph, cell: Query, model: Model) -> float | Refusal | Fault:
        answer: Any = self._call(graph, cell, counts(model))
        if isinstance(answer, Refusal):
            return answer
        if isinstance(answer, Exception):
            return Fault(graph, cell, model, _raised(answer), cause=answer)
        try:
            number = float(None if isinstance(answer, str | bytes) else answer)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            return Fault(graph, cell, model, f"returns {answer!r}, which is not a number")
        return Refusal("returns NaN") if math.isnan(number) else number

    def _owes_an_answer(self, graph: Graph, cell: Query, model: Model) -> bool:
        if self.must_answer == "identified":
            return bool(_verdict(graph, cell, model)["verdict"] == "identified")
        owed = self.must_answer == "positive" and is_positive(model)
        return owed and bool(identify(graph, cell).identifiable)


def _verdict(graph: Graph, cell: Query, model: Model) -> dict[str, Any]:
    from posverify.tasks.check import check

    result = check(graph, cell, counts(model), weights=COUNT, domains=model.domains, timeout=10)
    effect: dict[str, Any] = result.to_dict()["effects"][0]
    return effect


def _pair(graph: Graph, cell: Query, model: Model) -> Pair | None:
    """A pair with the model's support, if one is found."""
    condition = identify(graph, cell).condition
    if condition and Evaluator(model.distribution()).holds(condition):
        return None
    certificate = _verdict(graph, cell, model).get("certificate")
    return Pair.from_dict(certificate) if certificate else None


def _raised(error: Exception) -> str:
    return f"raises {type(error).__name__}: {error} (if that is a refusal, list it in `refusals`)"
