"""The message of a failed check: what went wrong, the table, and a regression test to paste."""

import json
import sys
from textwrap import fill, indent

from posverify.strategies.judging import DEFAULT_TOLERANCE, EstimateJudge, Fault, Judge, counts
from posverify.strategies.writing import model_code

_MOST_ROWS = 32


class CheckFailed(AssertionError):
    """A function failed a check.

    The case is in `graph`, `query`, `model` and, for an effect that is not identifiable, `twin`.
    `test` is the code of a regression test to paste.

    >>> try:
    ...     check_formulas(lambda graph, query: "P(Y)", graphs="X -> Y", queries="P(Y | do(X))")
    ... except CheckFailed as failure:
    ...     failure.model.graph.directed
    (('X', 'Y'),)
    """

    def __init__(self, fault: Fault, judge: Judge) -> None:
        self.graph, self.query = fault.graph, fault.query
        self.model, self.twin = fault.model, fault.twin
        self.test = _regression_test(fault, judge)
        name = getattr(judge.function, "__name__", "the function")
        parts = [
            fill(f"{name} {fault.message}.", 100, break_long_words=False, break_on_hyphens=False),
            f"  graph  {fault.graph}\n  query  {fault.query}",
            *([indent(_table(fault), "  ")] if isinstance(judge, EstimateJudge) else []),
            "The case, as a regression test to paste:",
            self.test,
        ]
        super().__init__("\n\n".join(parts))

    def __reduce__(self) -> tuple[type[AssertionError], tuple[str]]:
        return AssertionError, (str(self),)


def _table(fault: Fault) -> str:
    table = counts(fault.model)
    rows = [list(table), *(list(map(str, row)) for row in zip(*table.values(), strict=True))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in rows[: 1 + _MOST_ROWS]]
    return "\n".join(lines + ["..."] * (len(rows) > len(lines)))


def _regression_test(fault: Fault, judge: Judge) -> str:
    imports = ["from posverify import Model", f"from posverify.strategies import {judge.assertion}"]
    function = _named(judge.function, imports, "your_function")
    models = {"model": fault.model} | ({"twin": fault.twin} if fault.twin else {})
    texts = [json.dumps(str(part), ensure_ascii=False) for part in (fault.graph, fault.query)]
    arguments = [function, *texts, *models]
    if judge.must_answer != "positive":
        arguments.append(f'must_answer="{judge.must_answer}"')
    if judge.tolerance != DEFAULT_TOLERANCE:
        arguments.append(f"tolerance={json.dumps(float(judge.tolerance))}")
    if kinds := ", ".join([_named(kind, imports, "YourRefusal") for kind in judge.refusals]):
        arguments.append(f"refusals=({kinds})" if judge.refusals[1:] else f"refusals={kinds}")
    body = [*imports, "", *(f"{name} = {model_code(model)}" for name, model in models.items())]
    body.append(f"{judge.assertion}({', '.join(arguments)})")
    label = function.rpartition(".")[2].strip("_").lower()
    return f"def test_{label}_regression():\n" + indent("\n".join(body), "    ") + "\n"


def _named(thing: object, imports: list[str], placeholder: str) -> str:
    """An expression for a function or class, with its import added if it has one."""
    path, home = getattr(thing, "__qualname__", ""), getattr(thing, "__module__", None) or ""
    found: object = sys.modules.get(home)
    for part in path.split("."):
        found = getattr(found, part, None)
    if found != thing:
        name = getattr(thing, "__name__", "")
        return name if name.isidentifier() else placeholder
    # A script or a test module is where the test will be pasted, and may not be importable.
    local = home in ("__main__", "builtins") or home.rpartition(".")[2].startswith("test_")
    if not local and all(map(str.isidentifier, home.split("."))):
        imports.append(f"from {home} import {path.partition('.')[0]}")
    return path
