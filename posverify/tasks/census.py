"""`census`: the paper's conditions on every small graph."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from math import comb, inf
from pathlib import Path
from typing import Any, get_args

from posverify import limits
from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.errors import InputError, listing, whole_number
from posverify.survey.listing import (
    Question,
    Shape,
    Subject,
    all_shapes,
    questions_of,
    sampled_shapes,
)
from posverify.survey.running import Run
from posverify.survey.store import CENSUS_FORMAT, Records, append, open_store
from posverify.survey.worker import Record
from posverify.tasks.result import Result, Status

DEFAULT_CELLS = 4
#: A job stops itself at its time limit. It is taken to hang once it is this far past it.
_GRACE_SECONDS = 15


@dataclass(frozen=True)
class Census(Result):
    view = "census"

    nodes: int
    of: Subject
    #: The most cells in a support that was tried.
    cells: int
    #: The seed of a sample. `None` if the census is complete.
    seed: int | None
    shapes: Sequence[Shape] = field(repr=False)
    #: How many queries come down to each question.
    weights: Mapping[Question, int] = field(repr=False)
    #: The record of each question, smaller graphs first.
    records: Mapping[Question, Record] = field(repr=False)
    notes: tuple[str, ...] = ()

    def entries(self) -> Iterator[tuple[str, str, Question]]:
        """Each graph and query, with its key in `records`."""
        for shape in self.shapes:
            graph = str(shape.graph())
            yield from ((graph, *asked) for asked in questions_of(shape, self.of))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Numbers of queries."""
        totals: Counter[str] = Counter()
        relations: Counter[tuple[str, str, str]] = Counter()
        gaps: Counter[tuple[bool, int]] = Counter()
        for question, record in self.records.items():
            weight = self.weights[question]
            for name, test in _TRAITS.items():
                totals[name] += weight * test(record)
            for entry in record.get("relations", ()):
                relations[entry["first"], entry["second"], entry["relation"]] += weight
            if record.get("gap"):
                gaps[not record.get("identifiable"), len(record["gap"]["support"])] += weight
        return {
            "graphs": len(self.shapes),
            "queries": sum(self.weights.values()),
            **totals,
            "relations": [
                {"first": first, "second": second, "relation": relation, "queries": count}
                for (first, second, relation), count in sorted(relations.items())
            ],
            "gaps": [
                {"identifiable": not hedged, "cells": size, "queries": count}
                for (hedged, size), count in sorted(gaps.items())
            ],
        }

    @cached_property
    def examples(self) -> dict[str, Question]:
        """The first question, by the size of its graph, with each trait that some have."""
        found = {
            name: next((q for q, record in self.records.items() if _TRAITS[name](record)), None)
            for name in ("approaches_differ", "not_necessary", "order_matters", "unknown")
        }
        return {name: question for name, question in found.items() if question}

    @property
    def status(self) -> Status:
        return Status.UNKNOWN if self.summary["unknown"] else Status.HOLDS

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": CENSUS_FORMAT,
            **{key: getattr(self, key) for key in ("nodes", "of", "cells", "seed", "summary")},
            "examples": {name: question._asdict() for name, question in self.examples.items()},
            "records": [
                question._asdict() | {"queries": self.weights[question]} | record
                for question, record in self.records.items()
            ],
            "notes": list(self.notes),
        }


_TRAITS: dict[str, Callable[[Record], bool]] = {
    "identifiable": lambda record: record.get("identifiable") is True,
    "hedged": lambda record: record.get("identifiable") is False,
    "approaches_differ": lambda record: any(
        entry["relation"] not in ("equivalent", "unknown") for entry in record.get("relations", ())
    ),
    "bounded_scope": lambda record: any(
        entry.get("scope") not in ("all domains", None)
        for entry in (*record.get("relations", ()), record.get("order", {}))
    ),
    "not_necessary": lambda record: bool(record.get("identifiable") and record.get("gap")),
    "order_matters": lambda record: record.get("order", {}).get("matters") is True,
    "unknown": lambda record: bool(record["unknown"]),
}


def census(
    nodes: int,
    executor: Executor | str | None = None,
    *,
    of: Subject = "effects",
    sample: int | None = None,
    seed: int = 0,
    cells: int = DEFAULT_CELLS,
    out: Path | str | None = None,
    retry: bool = False,
    workers: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Callable[[int, int], object] | None = None,
) -> Census:
    """Study the paper's conditions on every small graph, up to isomorphism.

    For each acyclic directed mixed graph (ADMG) and query, it records how the four approaches'
    conditions relate, whether the topological order matters, and a smallest binary support that
    the condition rejects although the query is identified on it.

    Args:
        nodes: The number of nodes, from 2.
        executor: Any `concurrent.futures.Executor`, or the address of a Dask scheduler. By default
            the jobs run in processes on this machine.
        of: "effects", for each query of one treatment and one outcome, or "c-factors".
        sample, seed: Draw this many graphs from this seed, in place of listing all.
        cells: The most cells in a support that is searched.
        out: A file to which results are appended as they come. A run skips the jobs found there.
        retry: Run again the stored jobs that have an unknown part.
        workers: How many local processes to use. By default one for each core.
        timeout: Seconds for each job.
        progress: Called with the jobs done and the jobs in all.

    Returns:
        `summary`, which counts the queries, and `records`, with one entry for each job.

    Of the six effects on two nodes, only that of the bow has a hedge:

    >>> summary = census(2, workers=1).summary
    >>> summary["queries"], summary["hedged"]
    (6, 1)
    """
    nodes = whole_number(nodes, "nodes", 2, limits.CENSUS_NODES)
    cells = whole_number(cells, "cells", 1)
    seed = whole_number(seed, "seed", 0)
    workers = None if workers is None else whole_number(workers, "workers", 1, 4096)
    _check_options(executor, of, out, progress)
    supports = sum(comb(2**nodes, size + 1) for size in range(min(cells, 2**nodes)))
    if supports > limits.CENSUS_SUPPORTS:
        raise InputError(
            f"{nodes} variables have over {limits.CENSUS_SUPPORTS:,} supports of up to {cells} "
            "cells; ask for fewer cells"
        )
    seconds = Deadline(timeout).seconds
    timeout, limit = (None, None) if seconds == inf else (seconds, 2 * seconds + _GRACE_SECONDS)
    if sample is not None:
        count = whole_number(sample, "sample", 1, limits.CENSUS_SAMPLE)
        shapes = sampled_shapes(nodes, count, seed)
    elif nodes > limits.COMPLETE_CENSUS_NODES:
        raise InputError(f"there are too many graphs on {nodes} nodes to list; ask for a sample")
    else:
        shapes = list(all_shapes(nodes))
    settings = {"version": version("posverify"), "of": of, "cells": cells}
    store = nullcontext((None, Records())) if out is None else open_store(Path(out), settings)
    with store as (file, kept):
        weights = Counter(question for shape in shapes for _, question in questions_of(shape, of))
        records = {q: kept[q] for q in weights if q in kept and not (retry and kept[q]["unknown"])}

        def done(question: Question, record: Record) -> None:
            if file:
                append(file, question._asdict() | record)
            records[question] = record
            if progress:
                progress(len(records), len(weights))

        if progress:
            progress(len(records), len(weights))
        run = Run[Question]("posverify.survey.study:study", limit, workers)
        run.go(((q, [*q, of, cells, timeout]) for q in weights if q not in records), executor, done)
    ordered = {question: records[question] for question in sorted(weights, key=_size)}
    drawn = None if sample is None else seed
    return Census(nodes, of, cells, drawn, shapes, weights, ordered, tuple(run.notes))


def _check_options(executor: object, of: object, out: object, progress: object) -> None:
    if not (executor is None or isinstance(executor, Executor | str)):
        raise InputError(
            "the executor must be a concurrent.futures.Executor or a Dask scheduler's address, "
            f"not {type(executor).__name__}"
        )
    if isinstance(executor, str) and not executor.strip():
        raise InputError("the scheduler's address is empty")
    if of not in get_args(Subject):
        raise InputError(f"a census is of one of {listing(get_args(Subject))}, not {of!r}")
    if not isinstance(out, str | os.PathLike | None) or "\0" in str(out):
        raise InputError(f"out must be the path of a file, not {out!r}")
    if not (progress is None or callable(progress)):
        raise InputError(f"progress must be a function, not {type(progress).__name__}")


def _size(question: Question) -> tuple[int, int, Question]:
    """Nodes, which are single letters, and then edges."""
    return len(set(filter(str.isalpha, question.graph))), question.graph.count("->"), question
