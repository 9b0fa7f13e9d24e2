"""Random inputs. Both sides build them from a seed, outside the timed part."""

import itertools
import random

#: Five confounders, a treatment, a mediator and an outcome.
STUDY = [
    *((f"Z{n}", end) for n in range(1, 6) for end in "XY"),
    ("Z1", "Z2"),
    ("X", "M"),
    ("M", "Y"),
]
CONFOUNDERS = [f"Z{n}" for n in range(1, 6)]
COLUMNS = [*CONFOUNDERS, "X", "M", "Y"]


def random_graph(size, rng):
    """Nodes, 1.2 n arrows and 0.3 n bidirected edges. Every node is an ancestor of the last."""
    nodes = [f"V{number}" for number in rng.sample(range(10**6), size)]
    directed = {(a, rng.randrange(a + 1, size)) for a in range(size - 1)}
    bidirected = set()
    for edges, share in ((directed, 1.2), (bidirected, 0.3)):
        while len(edges) < min(round(share * size), size * (size - 1) // 2):
            edges.add(tuple(sorted(rng.sample(range(size), 2))))
    named = ([(nodes[a], nodes[b]) for a, b in sorted(edges)] for edges in (directed, bidirected))
    return nodes, *named


def study_columns(rows, seed):
    """Binary columns drawn from a random model of `STUDY`."""
    import numpy as np

    rng, columns = np.random.default_rng(seed), {}
    for name in COLUMNS:
        parents = [columns[parent] for parent, child in STUDY if child == name]
        setting = sum(column << place for place, column in enumerate(parents))
        chances = rng.uniform(0.3, 0.7, 2 ** len(parents))
        columns[name] = (rng.random(rows) < chances[setting]).astype(np.int64)
    return columns


def study_frame(rows, seed, cells):
    """The frame and its two levels. Strings are as `read_csv` gives them, in either storage."""
    import io

    import pandas

    columns = study_columns(rows, seed)
    if cells == "integers":
        return pandas.DataFrame(columns), (0, 1)
    text = _csv_lines(columns.values()).replace(b"0", b"no").replace(b"1", b"yes")
    storage = {"Python strings": "python", "Arrow strings": "pyarrow"}[cells]
    kind = pandas.StringDtype(storage, na_value=float("nan"))
    return pandas.read_csv(io.BytesIO(text), names=COLUMNS, dtype=kind), ("no", "yes")


def write_study(path, rows, width, seed):
    """A CSV of the study's columns, and coin flips in the others. Returns the others' names."""
    import numpy as np

    others = [f"C{n}" for n in range(width - len(COLUMNS))]
    rng = np.random.default_rng(seed)
    with path.open("wb") as file:
        file.write(",".join(COLUMNS + others).encode() + b"\n")
        for start in range(0, rows, 10**6):
            size = min(10**6, rows - start)
            columns = study_columns(size, [seed, start])
            flips = rng.integers(0, 2, (len(others), size), np.uint8)
            file.write(_csv_lines([*columns.values(), *flips]))
    return others


def _csv_lines(digits):
    import numpy as np

    columns = list(digits)
    lines = np.full((len(columns[0]), 2 * len(columns)), ord(","), np.uint8)
    for place, column in enumerate(columns):
        lines[:, 2 * place] = column + ord("0")
    lines[:, -1] = ord("\n")
    return lines.tobytes()


class RandomModel:
    """A positive binary model, enumerated in whole numbers with none of the product's code."""

    def __init__(self, nodes, directed, bidirected, seed):
        import numpy as np

        rng = random.Random(seed)
        self.domains = dict.fromkeys(nodes, ("0", "1"))
        names = [*nodes, *bidirected]
        self._values = dict(zip(names, np.indices([2] * len(names)), strict=True))
        self._factors = {}
        for node in nodes:
            inputs = [a for a, b in directed if b == node] + [e for e in bidirected if node in e]
            setting = sum(self._values[name] << place for place, name in enumerate(inputs))
            eighths = np.array([rng.randint(1, 7) for _ in range(2 ** len(inputs))])[setting]
            self._factors[node] = np.where(self._values[node], eighths, 8 - eighths)

    def marginal(self, variables):
        import numpy as np

        joint = np.prod(list(self._factors.values()), axis=0)
        cell = sum((self._values[name] << n for n, name in enumerate(variables[::-1])), 0 * joint)
        counts = np.bincount(cell.ravel(), joint.ravel())
        cells = itertools.product("01", repeat=len(variables))
        return dict(zip(cells, map(int, counts), strict=True))

    def effect(self, treatment, outcome):
        """P(outcome=1 | do(treatment=1))."""
        from fractions import Fraction

        import numpy as np

        factors = self._factors | {treatment: self._values[treatment]}
        joint = np.prod(list(factors.values()), axis=0)
        return Fraction(int((joint * self._values[outcome]).sum()), int(joint.sum()))
