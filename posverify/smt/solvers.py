"""Running Z3 and cvc5 on SMT-LIB text, under a deadline that holds and with Ctrl-C working.

Z3 may overrun its own time-out. It stops promptly on small scripts without nonlinear arithmetic,
which run in a thread. The others, and cvc5, run in a process that can be killed.
"""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from posverify.deadline import Deadline

_LONGEST_IN_THREAD = 300_000
_MEMORY_MEGABYTES = 2_048
_POLL_SECONDS = 0.05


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

    def run(self, script: str, effort: int = 0, seed: int = 0) -> Reply:
        """`effort` caps the work in Z3's own units, which unlike seconds never vary."""
        self.deadline.check()
        if len(script) > _LONGEST_IN_THREAD or _logic(script) == "QF_NRA":
            return _in_process("z3", [script, effort, seed], self.deadline)
        import z3

        context = self._context = self._context or z3.Context()
        finished = threading.Event()
        outcome: list[Reply | Exception] = []

        def work() -> None:
            try:
                outcome.append(_z3(script, effort, seed, context))
            except Exception as error:
                outcome.append(error)
            finished.set()

        try:
            threading.Thread(target=work, daemon=True).start()
            while not finished.wait(min(_POLL_SECONDS, self.deadline.remaining)):
                self.deadline.check()
        finally:
            # An interrupt is lost if it comes before the search starts, so it is repeated.
            for _ in range(20):
                if not finished.is_set():
                    context.interrupt()
                    finished.wait(_POLL_SECONDS / 2)
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]


def has_cvc5() -> bool:
    from importlib.util import find_spec

    return find_spec("cvc5") is not None


def run_cvc5(script: str, deadline: Deadline) -> Reply:
    return _in_process("cvc5", [script], deadline)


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
_CVC5_WAYS = (("full-saturate-quant",), ("finite-model-find",), ("mbqi",))


def _cvc5(script: str) -> Reply:
    if _logic(script).startswith("QF_"):
        return _cvc5_once(script, (), 0)
    for effort in (10**4, 10**5, 10**6, 10**7):
        for options in _CVC5_WAYS:
            if (reply := _cvc5_once(script, options, effort)).status != "unknown":
                return reply
    return reply


def _cvc5_once(script: str, options: Sequence[str], effort: int) -> Reply:
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    for option in options:
        solver.setOption(option, "true")
    solver.setOption("incremental", "false")
    solver.setOption("rlimit-per", str(effort))
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "proof")
    while not (command := parser.nextCommand()).isNull():
        if command.getCommandName() != "check-sat":
            command.invoke(solver, parser.getSymbolManager())
    result = solver.checkSat()
    return Reply("unsat" if result.isUnsat() else "sat" if result.isSat() else "unknown")


def _in_process(solver: str, arguments: list[Any], deadline: Deadline) -> Reply:
    deadline.check()
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", "-m", __name__, solver]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    request = json.dumps([min(deadline.remaining, 10**6), arguments]).encode()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as child:
        try:
            answer, _ = child.communicate(request, timeout=min(deadline.remaining, 10**6))
        except subprocess.TimeoutExpired:
            answer = b""
        finally:
            child.kill()
    if not answer:
        deadline.check()
        return Reply("unknown")
    return Reply(**json.loads(answer))


def _serve(solver: str) -> None:
    """The child's side of `_in_process`."""
    import faulthandler

    seconds, arguments = json.load(sys.stdin)
    # This timer needs no help from Python, so it ends the child even if the parent was killed.
    faulthandler.dump_traceback_later(seconds + 1, exit=True)
    if solver == "z3":
        import z3

        z3.set_param("memory_max_size", _MEMORY_MEGABYTES)
        script, effort, seed = arguments
        reply = _z3(script, effort, seed, z3.Context())
    else:
        reply = _cvc5(*arguments)
    print(json.dumps(asdict(reply)))


if __name__ == "__main__":
    _serve(sys.argv[1])
