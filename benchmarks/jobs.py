"""The jobs: their inputs, who runs them, their targets, and how the answers are checked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from inputs import CONFOUNDERS, RandomModel, random_graph, study_columns, write_study

import posverify
from posverify.language.evaluate import evaluate, settings
from posverify.models.pair import Pair

CSV_ROWS = 10_000_000


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    #: From a random generator and a scratch folder to the contestants' arguments.
    draw: Callable
    ours: str
    #: Each rival's name and contestant. On every input, the fastest counts.
    rivals: dict[str, str]
    #: From the arguments, our answer and the rivals' to whether they are right.
    is_right: Callable
    #: The least ratio of the rival's time to ours.
    target: float
    runs: int
    #: Fewer for a slow rival, where the inputs differ only in their names.
    rival_runs: int | None = None
    #: Seconds after which a rival is stopped.
    limit: float = 10
    #: One of `contestants.CLOCKS`: "wall" where other processes may do some of the work.
    clock: str = "CPU"
    most_bytes: int | None = None
    #: For the untimed first run, where a usual input would take too long.
    draw_small: Callable | None = None
    rival_warm_up: tuple | None = None


def _draw_effect(size, case, method, rng, folder):
    while True:
        nodes, directed, bidirected = random_graph(size, rng)
        graph = posverify.Graph(directed, bidirected)
        for treatment in rng.sample(nodes[:-1], size - 1):
            # Otherwise the treatment's parents and district are an adjustment set.
            confounded = len(graph.district([treatment]) & graph.descendants([treatment])) > 1
            if confounded or case == "adjustment":
                found = posverify.identify(graph, f"P({nodes[-1]} | do({treatment}))").solution
                if (found.route if found else "hedge") == case:
                    return nodes, directed, bidirected, treatment, method


def _effect_is_right(arguments, ours, theirs):
    nodes, directed, bidirected, treatment, method = arguments
    if any(answer != ours for answer in theirs):
        return False
    if not ours or len(nodes) > 10:
        return True
    graph, outcome = posverify.Graph(directed, bidirected), nodes[-1]
    found = posverify.identify(graph, f"P({outcome}=1 | do({treatment}=1))", method)
    model = RandomModel(nodes, directed, bidirected, seed=outcome)
    values = next(settings(found.extra, model.domains))
    return evaluate(found.formula, model, values) == model.effect(treatment, outcome)


def _identify_jobs():
    cases = [
        ("adjustment", "auto", "adjustment", "adjustment"),
        ("c-factors", "auto", "c-factors", "no adjustment"),
        ("hedge", "auto", "hedge", "hedge"),
        ("c-factors", "identify+", "plus", 'no adjustment, `method="identify+"`'),
    ]
    runs = {10: 401, 30: 31, 100: 9, 300: 3, 1000: 1}
    for (case, method, name, title), size in product(cases, runs):
        rivals = {"causaleffect": "causaleffect_identify", "y0": "y0_identify"}
        yield Job(
            f"identify-{name}-{size}",
            f"`identify`, {title}, {size:,} nodes",
            partial(_draw_effect, size, case, method),
            "our_identify",
            {"pyAgrum": "pyagrum_identify"} if size == 10 else rivals,
            _effect_is_right,
            target=2 if size == 10 else 10,
            runs=runs[size],
            draw_small=partial(_draw_effect, min(size, 30), case, method),
        )


def _adjusted(counts):
    """The back-door estimate, from the counts of the confounders' settings, X and Y."""
    counts = counts.reshape(-1, 2, 2)
    return np.average(counts[:, 1, 1] / counts[:, 1].sum(1), weights=counts.sum((1, 2)))


def _counts(rows, seed):
    columns = study_columns(rows, seed)
    names = ["Y", "X", *CONFOUNDERS]
    return np.bincount(sum(columns[name] << n for n, name in enumerate(names)), minlength=128)


def _frame_is_right(arguments, ours, theirs):
    # pgmpy's estimate is the fitted network's, which differs by sampling error.
    close = all(abs(ours - answer) < 0.02 for answer in theirs)
    return close and abs(ours - _adjusted(_counts(*arguments[:2]))) < 1e-9


def _frame_jobs():
    sizes = [(100_000, "100k", 2, 7), (1_000_000, "1m", 5, 3)]
    for cells, (rows, name, target, runs) in product(
        ["integers", "Python strings", "Arrow strings"], sizes
    ):
        yield Job(
            f"frame-{cells.split()[0].lower()}-{name}",
            f"`check`, frame of {cells}, {rows:,} × 8",
            lambda rng, _, rows=rows, cells=cells: (rows, rng.getrandbits(32), cells),
            "our_frame",
            {"pgmpy": "pgmpy_frame"},
            _frame_is_right,
            target if cells == "integers" else 2,
            runs,
            clock="CPU of all threads",
            draw_small=lambda *_, cells=cells: (20_000, 0, cells),
        )


def _draw_csv(rows, used, rng, folder):
    """One file serves every run, since it takes longer to write than to count."""
    if not (files := list(folder.glob(f"*.{rows}.csv"))):
        files = [folder / f"{(seed := rng.getrandbits(32))}.{rows}.csv"]
        write_study(files[0], rows, 20, seed)
    return str(files[0]), [f"C{n}" for n in range(used - 8)]


def _csv_is_right(arguments, ours, theirs):
    seed = int(Path(arguments[0]).name.partition(".")[0])
    counts = sum(_counts(10**6, [seed, start]) for start in range(0, CSV_ROWS, 10**6))
    return all(rows == CSV_ROWS for rows in theirs) and abs(ours - _adjusted(counts)) < 1e-9


def _csv_jobs():
    for used in (8, 20):
        yield Job(
            f"csv-{used}",
            f"`check`, CSV of {CSV_ROWS:,} × 20, {used} columns in the graph",
            partial(_draw_csv, CSV_ROWS, used),
            "our_csv",
            {"DuckDB's group-by": "duckdb_csv"},
            _csv_is_right,
            target=1 / 1.5,
            runs=3 if used == 8 else 1,
            limit=60,
            clock="CPU of all threads",
            draw_small=partial(_draw_csv, 20_000, used),
            most_bytes=2 * 10**9,
        )


def _names(rng):
    """Fresh names, so that nothing remembered from one run can serve the next."""
    return [f"{letter}{rng.randrange(10**6)}" for letter in "WRXY"]


def _draw_napkin(rng, folder):
    w, r, x, y = names = _names(rng)
    formula = f"Sum[{w}](P({y}, {x} | {r}, {w}) * P({w})) / Sum[{w}](P({x} | {r}, {w}) * P({w}))"
    graph = f"{w} -> {r} -> {x} -> {y}; {w} <-> {x}; {w} <-> {y}"
    condition = f"exists {r}: adj({r}; {w}) and P({x}, {r}) > 0"
    return f"exists {r}: {formula} >= 0", condition, graph, names


def _draw_pair(shape, rng, folder):
    w, r, x, y = _names(rng)
    if shape == "napkin":
        return [(w, r), (r, x), (x, y)], [(w, x), (w, y)], x, y, 2
    return [(x, r), (r, y)], [(x, y)], x, y, 3


def _pair_is_right(arguments, ours, theirs):
    if ours is None or "unsat" in theirs or not posverify.replay(ours).valid:
        return False
    _, _, treatment, _, size = arguments
    model = Pair.from_dict(ours).models[0]
    return sum(map(bool, model.marginal((treatment,)).values())) == size


def _solver_jobs():
    yield Job(
        "compare",
        "`compare`, the napkin's equivalence",
        _draw_napkin,
        "our_compare",
        {"our probability encoding, 12 values": "probability_compare"},
        lambda _, ours, theirs: {ours, *theirs} == {"equivalent"},
        target=100,
        runs=7,
        rival_runs=1,
        limit=30,
        clock="wall",
        rival_warm_up=("P(X) > 0", "P(X) != 0", None, ["X"]),
    )
    shapes = {"frontdoor": "ternary front-door", "napkin": "napkin"}
    for shape, title in shapes.items():
        yield Job(
            f"counterexample-{shape}",
            f"`counterexample`, {title}, every treatment occurring",
            partial(_draw_pair, shape),
            "our_pair",
            {"Z3 on real unknowns": "z3_pair"},
            _pair_is_right,
            target=100,
            runs=5,
            rival_runs=1,
            limit=30,
            clock="wall",
            rival_warm_up=([("X", "Y")], [], "X", "Y", 2),
        )


JOBS = [
    *_identify_jobs(),
    *_frame_jobs(),
    *_csv_jobs(),
    *_solver_jobs(),
    Job(
        "command",
        "`posverify identify frontdoor`, whole process",
        lambda rng, folder: (),
        "our_command",
        {"importing y0": "y0_import"},
        lambda _, ours, theirs: "P(Z | X)" in ours,
        target=1,
        runs=7,
        clock="wall",
    ),
]
