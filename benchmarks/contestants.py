"""Each tool's way to do each job, and the worker process that times it.

A contestant imports what it needs, prepares its input, and returns the call to be timed.
"""

import gc
import itertools
import math
import os
import pickle
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

from inputs import CONFOUNDERS, STUDY, study_frame
from machine import peak_bytes

# A running timer makes the process's own CPU clock coarse, so that one reads the thread's.
CLOCKS = {
    "CPU": (time.thread_time, signal.ITIMER_PROF),
    "CPU of all threads": (time.process_time, signal.ITIMER_PROF),
    "wall": (time.perf_counter, signal.ITIMER_REAL),
}


def our_identify(nodes, directed, bidirected, treatment, method):
    from posverify import Graph, identify

    query = f"P({nodes[-1]} | do({treatment}))"
    return lambda: identify(Graph(directed, bidirected), query, method).condition is not None


def y0_identify(nodes, directed, bidirected, treatment, method):
    from y0.algorithm.identify import identify_outcomes
    from y0.dsl import Variable
    from y0.graph import NxMixedGraph

    def run():
        graph = NxMixedGraph.from_str_edges(directed=directed, undirected=bidirected)
        return identify_outcomes(graph, Variable(treatment), Variable(nodes[-1])) is not None

    return run


def causaleffect_identify(nodes, directed, bidirected, treatment, method):
    from causaleffect import ID, createGraph

    edges = [f"{a}->{b}" for a, b in directed] + [f"{a}<->{b}" for a, b in bidirected]
    return lambda: ID({nodes[-1]}, {treatment}, createGraph(edges)).identifiable


def pyagrum_identify(nodes, directed, bidirected, treatment, method):
    import pyagrum

    arrows = ";".join(f"{a}->{b}" for a, b in directed)
    latents = [(f"U{number}", list(edge)) for number, edge in enumerate(bidirected)]

    def run():
        # With no network, and without `causalImpact`, it builds and evaluates no tables.
        model = pyagrum.CausalModel(pyagrum.fastDAG(arrows), latents, True)
        return pyagrum.CausalImpact(model, on=nodes[-1], doing=treatment).isIdentified()

    return run


def our_frame(rows, seed, cells):
    from posverify import Graph, check

    frame, (_, yes) = study_frame(rows, seed, cells)
    return lambda: check(Graph(STUDY), f"P(Y={yes} | do(X={yes}))", frame).effects[0].estimate


def pgmpy_frame(rows, seed, cells):
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    frame, (_, yes) = study_frame(rows, seed, cells)

    def run():
        # Cutting the arrows into X is several times as fast as `CausalInference.query`.
        network = DiscreteBayesianNetwork(STUDY).fit(frame).do(["X"])
        answer = VariableElimination(network).query(["Y"], {"X": yes}, show_progress=False)
        return float(answer.get_value(Y=yes))

    return run


def our_csv(path, others):
    from posverify import Graph, check

    edges = STUDY + [(name, "Y") for name in others]
    return lambda: check(Graph(edges), "P(Y=1 | do(X=1))", Path(path)).effects[0].estimate


def duckdb_csv(path, others):
    import duckdb

    columns = ", ".join([*CONFOUNDERS, "X", "M", "Y", *others])

    def run():
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            query = f"SELECT {columns}, count(*) AS n FROM read_csv(?) GROUP BY ALL"
            return int(database.execute(query, [path]).fetchnumpy()["n"].sum())

    return run


def our_compare(first, second, graph, names):
    from posverify import compare

    return lambda: compare(first, second, graph).relation


def probability_compare(first, second, graph, names):
    from posverify import compare

    sizes = dict.fromkeys(names, 12)
    # The equivalence does not need the graph, and the encoding is faster without it.
    return lambda: compare(first, second, None, sizes, encoding="probability", timeout=60).relation


def our_pair(directed, bidirected, treatment, outcome, size):
    from posverify import Graph, counterexample

    query = f"P({outcome}=1 | do({treatment}=0))"
    given = f"forall {treatment}': P({treatment}') > 0"
    sizes = {name: size for edge in directed for name in edge}
    return lambda: counterexample(Graph(directed, bidirected), query, given, sizes).certificate


def z3_pair(directed, bidirected, treatment, outcome, size):
    """Both models' tables as real unknowns, with binary latents: the fewest that can confound."""
    import z3

    nodes = sorted({name for edge in directed for name in edge})
    sizes = dict.fromkeys(nodes, size) | dict.fromkeys(bidirected, 2)
    inputs = {
        name: [a for a, b in directed if b == name] + [e for e in bidirected if name in e]
        for name in sizes
    }

    def settings(names):
        return itertools.product(*(range(sizes[name]) for name in names))

    def model(solver):
        rows = {}
        for name in sizes:
            for setting in settings(inputs[name]):
                row = [z3.FreshReal(ctx=solver.ctx) for _ in range(sizes[name] - 1)]
                rows[name, setting] = row = [*row, 1 - z3.Sum(row)]
                solver.add([entry >= 0 for entry in row])
        joint, effect = dict.fromkeys(settings(nodes), 0), 0
        for setting in settings(sizes):
            at = dict(zip(sizes, setting, strict=True))
            factors = {n: rows[n, tuple(at[i] for i in inputs[n])][at[n]] for n in sizes}
            joint[setting[: len(nodes)]] += math.prod(factors.values())
            if (at[treatment], at[outcome]) == (0, 1):
                effect += math.prod(factor for n, factor in factors.items() if n != treatment)
        return joint, effect

    def run():
        solver = z3.SolverFor("QF_NRA", ctx=z3.Context())
        (joint, effect), (other_joint, other_effect) = model(solver), model(solver)
        solver.add([joint[cell] == other_joint[cell] for cell in joint])
        solver.add(effect != other_effect)
        place = nodes.index(treatment)
        for value in range(size):
            solver.add(z3.Sum([p for cell, p in joint.items() if cell[place] == value]) > 0)
        return str(solver.check())

    return run


def our_command():
    program = Path(sys.executable).with_name("posverify")
    return _process(program, "identify", "frontdoor", "P(Y | do(X))")


def y0_import():
    return _process(sys.executable, "-c", "import y0.algorithm.identify")


def _process(*words):
    return lambda: subprocess.run(words, capture_output=True, check=True, text=True).stdout


def serve(name, clock):
    """Answer each input on stdin with its seconds, its result and the peak of memory."""
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    now, timer = CLOCKS[clock]
    while sys.stdin.buffer.peek():
        arguments, limit = pickle.load(sys.stdin.buffer)
        run = globals()[name](*arguments)
        # What the imports and the inputs left behind is no part of the job.
        gc.freeze()
        # Nothing handles the timer's signal, so it ends the process, even inside a solver.
        signal.setitimer(timer, limit)
        start = now()
        answer = run()
        seconds = now() - start
        signal.setitimer(timer, 0)
        answer = answer.to_dict() if hasattr(answer, "to_dict") else answer
        replies.write(pickle.dumps((seconds, answer, peak_bytes())))


if __name__ == "__main__":
    serve(*sys.argv[1:])
