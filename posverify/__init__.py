"""Verify positivity conditions for causal identification."""

from importlib import import_module
from typing import TYPE_CHECKING

from posverify.tasks import result as _result

if TYPE_CHECKING:
    from posverify.derive.derivation import Derivation as Derivation
    from posverify.errors import InputError as InputError
    from posverify.graphs.graph import Graph as Graph
    from posverify.language.evaluate import evaluate as evaluate
    from posverify.language.evaluate import holds as holds
    from posverify.language.parser import parse_condition as parse_condition
    from posverify.language.parser import parse_formula as parse_formula
    from posverify.language.printing import to_latex as to_latex
    from posverify.language.printing import to_math as to_math
    from posverify.language.query import Query as Query
    from posverify.models.model import Model as Model
    from posverify.tasks.approaches import approaches as approaches
    from posverify.tasks.audit import audit as audit
    from posverify.tasks.census import census as census
    from posverify.tasks.check import check as check
    from posverify.tasks.compare import compare as compare
    from posverify.tasks.counterexample import counterexample as counterexample
    from posverify.tasks.decompose import decompose as decompose
    from posverify.tasks.derivation import derivation as derivation
    from posverify.tasks.identify import identify as identify
    from posverify.tasks.prove import prove as prove
    from posverify.tasks.replay import replay as replay

# Names load on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "Derivation": "derive.derivation",
    "Graph": "graphs.graph",
    "InputError": "errors",
    "Model": "models.model",
    "Query": "language.query",
    "approaches": "tasks.approaches",
    "audit": "tasks.audit",
    "census": "tasks.census",
    "check": "tasks.check",
    "compare": "tasks.compare",
    "counterexample": "tasks.counterexample",
    "decompose": "tasks.decompose",
    "derivation": "tasks.derivation",
    "evaluate": "language.evaluate",
    "holds": "language.evaluate",
    "identify": "tasks.identify",
    "parse_condition": "language.parser",
    "parse_formula": "language.parser",
    "prove": "tasks.prove",
    "replay": "tasks.replay",
    "to_latex": "language.printing",
    "to_math": "language.printing",
}
__all__ = sorted(_HOMES)


def _views() -> _result.Views:
    from posverify.report import views

    return views


_result.Result.views = _views


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'posverify' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"posverify.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
