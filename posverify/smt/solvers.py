"""Running Z3 and cvc5 on SMT-LIB text, under a deadline that holds and with Ctrl-C working.

Z3 may overrun its own time-out. It stops promptly on small scripts without nonlinear arithmetic,
which run in a thread. The others, and cvc5, run in a process that can be killed.
"""

import json
import re
import sys
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from posverify import limits
from posverify.deadline import Deadline
from posverify.smt.stopping import Child, within

_LONGEST_IN_THREAD = 300_000


@dataclass(frozen=True)
class Reply:
    status: Literal["sat", "unsat", "unknown"]
    #: The value of each constant: "true", "false", or a number, rounded if it is irrational.
    values: dict[str, str] = field(default_factory=dict)
    #: How many elements each sort has in the model.
    sizes: dict[str, int] = field(default_factory=dict)


class Z3:
    """Z3 for one question. Its scripts share a context, which costs more than most of them do.

    No context outlives its question, so no answer depends on earlier calls or on other threads.
    """

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self._context: Any = None
        self._runs = 0
        self._child = Child(__name__, deadline)

    def run(self, script: str, effort: int = 0, seed: int = 0) -> Reply:
        """`effort` caps the work in Z3's own units, which unlike seconds never vary."""
        self.deadline.check()
        if len(script) > _LONGEST_IN_THREAD or _logic(script) == "QF_NRA":
            return _reply(self._child.ask(["z3", script, effort, seed]))
        import z3

        context = self._context = self._context or z3.Context()
        self._runs += 1
        script = _with_own_names(script, self._runs)
        return within(self.deadline, lambda: _z3(script, effort, seed, context), context.interrupt)


class Cvc5:
    def __init__(self, deadline: Deadline) -> None:
        self._child = Child(__name__, deadline)

    def run(self, script: str) -> Reply:
        return _reply(self._child.ask(["cvc5", script]))


def _reply(answer: dict[str, Any] | None) -> Reply:
    return Reply(**answer) if answer else Reply("unknown")


def _with_own_names(script: str, number: int) -> str:
    """A context remembers each definition by its name, so no two scripts may share one."""
    names = {name: f"{name}!{number}" for name in re.findall(r"\(define-fun (\w+)", script)}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), script) if names else script


def has_cvc5() -> bool:
    from importlib.util import find_spec

    return find_spec("cvc5") is not None


def _logic(script: str) -> str:
    return script[len("(set-logic ") : script.index(")")]


def _z3(script: str, effort: int, seed: int, context: Any) -> Reply:
    import z3

    logic = _logic(script)
    solver = z3.SolverFor(logic, ctx=context) if logic == "QF_NRA" else z3.SimpleSolver(ctx=context)
    solver.set(rlimit=effort, random_seed=seed, ctrl_c=False)
    if seed % 2:
        # Proofs that are hard with Z3's filter on instances tend to be easy without it.
        solver.set(auto_config=False, relevancy=0)
    if logic == "QF_LRA":
        # The cells share one long sum, along which bounds would be propagated at every step.
        solver.set("auto_config", False, "relevancy", 0, "arith.propagation_mode", 0)
    solver.from_string(script)
    status = solver.check()
    if status != z3.sat:
        return Reply("unsat" if status == z3.unsat else "unknown")
    model = solver.model()
    if not logic.startswith("QF_"):
        return Reply("sat", sizes={s.name(): len(model.get_universe(s)) for s in model.sorts()})
    values = {}
    declared = set(re.findall(r"\(declare-const (\w+)", script))
    for constant in model.decls():
        if constant.name() in declared:
            value = model[constant]
            value = value.approx(30) if z3.is_algebraic_value(value) else value
            values[constant.name()] = value.as_string() if z3.is_real(value) else value.sexpr()
    return Reply("sat", values)


#: cvc5 has no one way with quantifiers that is always best, so it tries each with growing effort.
_CVC5_WAYS = ("full-saturate-quant", "finite-model-find", "mbqi")


def _cvc5(script: str) -> Reply:
    if _logic(script).startswith("QF_"):
        return _cvc5_once(script, {})
    for effort in (30_000, 300_000, 3_000_000):
        for way in _CVC5_WAYS:
            # Not all of its work counts as effort, so each try has a limit in milliseconds too.
            options = {way: "true", "rlimit-per": str(effort), "tlimit-per": str(effort // 30)}
            if (reply := _cvc5_once(script, options)).status != "unknown":
                return reply
    return reply


def _cvc5_once(script: str, options: dict[str, str]) -> Reply:
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    for option, value in {"incremental": "false", **options}.items():
        solver.setOption(option, value)
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "proof")
    while not (command := parser.nextCommand()).isNull():
        if command.getCommandName() != "check-sat":
            command.invoke(solver, parser.getSymbolManager())
    result = solver.checkSat()
    return Reply("unsat" if result.isUnsat() else "sat" if result.isSat() else "unknown")


def _serve() -> None:
    """The other side of `Child`. It ends when its input does."""
    import faulthandler

    for line in sys.stdin:
        seconds, (solver, script, *options) = json.loads(line)
        # This timer needs no help from Python, so it ends a search whose parent was killed.
        faulthandler.dump_traceback_later(seconds + 1, exit=True)
        if solver == "z3":
            import z3

            z3.set_param("memory_max_size", limits.SOLVER_MEGABYTES)
            effort, seed = options
            reply = _z3(script, effort, seed, z3.Context())
        else:
            reply = _cvc5(script)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(asdict(reply)), flush=True)


if __name__ == "__main__":
    _serve()
