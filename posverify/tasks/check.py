"""`check`: is each cell of a query identified on this table, network or declared support?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np

from posverify.bounds.monotone import monotone_edges, require_direct
from posverify.data.loading import Missing, open_table
from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.decide import impossible as declared
from posverify.decide.verdicts import Progress
from posverify.errors import InputError, kind_of, require_choice
from posverify.graphs.convert import as_graph
from posverify.language.query import as_domains
from posverify.models.distribution import Distribution
from posverify.models.model import Model
from posverify.models.sample import Weighting
from posverify.tasks import check_inputs as inputs
from posverify.tasks import check_sample
from posverify.tasks.check_arms import Arms
from posverify.tasks.check_job import Job
from posverify.tasks.check_missing import Completed, absorbing_events
from posverify.tasks.check_named import Named
from posverify.tasks.check_proof import passed
from posverify.tasks.check_result import Check
from posverify.tasks.check_rules import Thresholds
from posverify.tasks.check_table import coded_strata, has_continuous_outcome, on_table


def check(
    graph: object,
    query: object = None,
    data: object = None,
    weights: str | None = None,
    domains: object = None,
    bins: Mapping[str, Sequence[object]] | None = None,
    impossible: object = None,
    *,
    versus: str | None = None,
    monotone: object = None,
    adjust: object = None,
    formula: object = None,
    missing: Missing = "stop",
    na: object = None,
    absorbing: object = None,
    mean: bool = False,
    weighting: Weighting | None = None,
    cluster: str | None = None,
    learner: object = None,
    bootstrap: int = 0,
    seed: int = 0,
    which: int | str | None = None,
    sheet: int | str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    one_per_row: bool = False,
    keep_stray: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Check:
    """Say whether the data identify a causal effect, and what they leave open where they do not.

    A formula such as the back-door adjustment needs *positivity*: each treatment level must occur
    in each stratum that the formula reads. `check` gives each cell of the query a formula that
    works on the cells that do occur, or else the tightest bounds, with two structural causal models
    that fit the data and reach them. A table of rows is a sample. It also gets intervals, and a
    finding on whether its empty strata are chance or structure.

    Args:
        graph: The causal diagram. With no `data`, it may be a Bayesian network.
        query: Such as `P(Y | do(X))`. By default, the graph's marked exposure and outcome.
        data: A file, a data frame, a dict of columns or a `Distribution`.
        weights: A column of counts, survey weights or probabilities.
        domains: The values of some variables, where they are not just those seen.
        bins: Cut points for numeric columns. Each bin is closed on the left.
        impossible: Values that cannot occur together, such as `"Class=Crew, Age=Child"`. With no
            `data`, these and `domains` describe a planned study.
        versus: The one intervention to contrast with, such as `"do(A0=0, A1=0)"`.
        monotone: Edges such as `"Z -> X"`, along which raising Z never lowers X in anyone.
        adjust, formula: The adjustment set or the formula to estimate with, once proved right.
        missing: What a missing value that is needed does: "stop", "drop" its row, count as a
            "level", or leave the outcome open and "bound" the effect.
        na: Codes that mean missing, such as -99.
        absorbing: Events such as `"D1=1"`, after which later treatments do not apply.
        mean: Ask only for the mean of a numeric outcome. A continuous one needs no such word.
        weighting: What `weights` are: "counts", "survey" or "exact".
        cluster: A column of sampling units.
        learner: A scikit-learn classifier and regressor, or False for no fitted model.
        bootstrap, seed: Take the intervals from this many resamples. The seed also draws the folds.
        which, sheet, encoding, decimal, one_per_row, keep_stray: Settle what a file leaves open.
        timeout: Seconds, from when the data are read. What was finished by then is returned.
        progress: Called with the name of a stage, the steps done, and the steps in all.

    Nobody with Z=1 is treated here, so their outcome under treatment is open:

    >>> data = {"Z": [0, 0, 0, 0, 1], "X": [0, 0, 1, 1, 0], "Y": [0, 1, 0, 1, 0]}
    >>> result = check("backdoor", "P(Y=1 | do(X))", data | {"n": [30, 10, 10, 30, 20]}, "n")
    >>> [(effect.verdict, effect.bounds) for effect in result.effects]
    [('identified', (0.2, 0.2)), ('not identifiable', (0.6, 0.8))]
    """
    Deadline(timeout)
    options = check_sample.Options.of(weighting, learner, bootstrap, seed)
    require_choice(missing, "missing", get_args(Missing))
    for name, flag in (("mean", mean), ("one_per_row", one_per_row), ("keep_stray", keep_stray)):
        if not isinstance(flag, bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {kind_of(flag)}")
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function, not {kind_of(progress)}")
    reading: dict[str, Any] = {"weights": weights, "weighting": weighting, "cluster": cluster}
    reading |= {"bins": bins, "na": na, "sheet": sheet, "encoding": encoding, "decimal": decimal}
    reading |= {"one_per_row": one_per_row, "keep_stray": keep_stray}
    if data is None:
        sampling = {"bootstrap": bootstrap, "learner": learner, "absorbing": absorbing}
        _refuse(reading | sampling, "needs a table: give one as data (--data)")
    network = inputs.as_network(graph) if data is None or isinstance(graph, Model) else None
    causal = network.graph if network else as_graph(graph, which)
    arms = Arms.of(inputs.query_on(query, causal), versus, causal)
    asked = arms.roles
    if not arms.are_ordinary:
        _refuse({"adjust": adjust, "formula": formula}, "is for ordinary effects only")
    patterns = [inputs.by_node(cell, causal) for cell in declared.parse_impossible(impossible)]
    causal.require((name for pattern in patterns for name in pattern), "impossible")
    named = Named.of(causal, asked, adjust, formula, timeout)
    job = Job(causal, asked, arms, patterns, named, mean, timeout, progress or (lambda *_: None))
    job = replace(job, monotone=monotone_edges(monotone, causal))
    if data is None and network:
        given = {"domains": domains, "impossible": impossible, "adjust": adjust, "formula": formula}
        _refuse(given, "does not apply to a network, which states its own distribution")
        return passed(job.on_network(network), job.limit)
    if data is None:
        _refuse({"monotone": monotone}, "needs a table or a network")
        if domains is None and not patterns:
            raise InputError(
                "there is nothing to check: give a table (--data), a network in BIF, or the "
                "domains and the impossible cells (--domain, --impossible)"
            )
        return passed(job.on_declared(inputs.by_node(as_domains(domains), causal)), job.limit)
    if isinstance(data, Distribution):
        data, reading["weights"], domains = inputs.as_columns(data, domains)
        reading["weighting"] = "exact"
    job.progress("reading the table", 0, 0)
    opened = partial(open_table, data, causal.nodes, missing=missing, **reading)
    source = opened(domains=(domains := as_domains(domains)))
    if coded := coded_strata(job, source, weighting):
        source = opened(domains=(domains := {**domains, **coded}))
    if cut := Thresholds.of(source, causal, arms):
        require_direct(job.monotone, causal, cut.bins.keys())
        source = opened(domains=domains, bins={**(bins or {}), **cut.bins})
        job = replace(job, graph=cut.graph, arms=cut.arms)
    events = absorbing_events(absorbing, causal, asked)
    remarks = cut.notes if cut else ()
    source = Completed(source, job.graph, job.arms, events, patterns, remarks, job.monotone)
    if source.graph is not causal:
        named = Named.of(source.graph, source.query, adjust, formula, timeout)
        job = replace(job, graph=source.graph, query=source.query, named=named)
    job = replace(job, means_only=mean or has_continuous_outcome(arms.queries[0], source))
    job = replace(job, on_sample=(weighting or source.weighting) != "exact")
    job = replace(job, has_treated=not source.made_up, patterns=source.impossible)
    result = on_table(job, source)
    result = check_sample.on_sample(result, options, job.patterns, job.limit, job.progress)
    # What `replay` needs to count the table again.
    counting = {"graph": causal, "query": arms.queries[0], "domains": domains}
    counting |= {"mean": mean} | ({"versus": versus} if versus else {})
    counting |= {"absorbing": source.absorbing, "impossible": patterns} if absorbing else {}
    return passed(replace(result, asked=counting | reading | {"missing": missing}), job.limit)


def _refuse(options: Mapping[str, object], why: str) -> None:
    for name, value in options.items():
        if value:
            raise InputError(f"{name} {why}")
