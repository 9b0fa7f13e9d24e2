"""The strategy for models, and its ways of making one meet or break a condition."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice

from hypothesis import reject
from hypothesis import strategies as st

from posverify.deadline import Deadline, OutOfTime
from posverify.errors import TooLarge
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, as_domains, complete_domains
from posverify.language.walk import named_values, variables_of
from posverify.models.mechanism import Mechanism, latent_names
from posverify.models.model import Model
from posverify.models.positivity import meets
from posverify.strategies import building
from posverify.strategies.choices import Choices, strategy_of

_WITNESSES = 6
_SOLVER_SECONDS = 10


def models(
    graph: object,
    *,
    positive: bool = False,
    meeting: str | t.Condition | None = None,
    breaking: str | t.Condition | None = None,
    domains: Mapping[str, object] | None = None,
    max_values: int = 3,
) -> st.SearchStrategy[Model]:
    """Exact structural causal models of a graph. Most have zeros.

    They shrink to binary variables, few inputs, constants and small denominators. A condition is
    met by changing a drawn model, or with the solver's help, and not by filtering.

    Args:
        graph: A `Graph`, its text or a built-in name.
        positive: Draw only models in which every cell is possible.
        meeting: A condition that must hold at every value of its free variables.
        breaking: A condition that must fail at some.
        domains: Values or sizes of some variables.
        max_values: The other variables have from 2 to this many values.

    >>> from hypothesis import find
    >>> model = find(models("backdoor", breaking="adj(X=1; Z)"), lambda model: True)
    >>> evaluate("Sum[Z](P(Y=1 | X=1, Z) * P(Z))", model) is None
    True
    """
    diagram, stated = as_graph(graph), as_domains(domains)
    diagram.require(stated, "domains")
    building.require_small(stated, max_values)
    required: list[t.Condition] = []
    for source, option in ((meeting, "meeting"), (breaking, "breaking")):
        if source is not None:
            condition = parse_condition(source, f"condition for {option}")
            diagram.require(variables_of(condition), f"the condition for {option}")
            everywhere = t.for_all(sorted(condition.free), condition)
            required.append(everywhere if option == "meeting" else t.Not(everywhere))
    complete_domains(diagram.nodes, stated, required)
    goal, named = t.all_of(required), named_values(*required)

    def solved(choose: Choices) -> Iterator[Model]:
        every = [t.Symbol(name) for name in diagram.nodes]
        no_zeros = t.Forall(every, t.Comparison(t.Prob(every), ">"))
        whole = t.And((goal, no_zeros)) if positive else goal
        for size in range(2, max_values + 1):
            chosen = complete_domains(diagram.nodes, stated, [whole], size)
            if found := _witnesses(whole, diagram, tuple(chosen.items())):
                yield _varied(choose, diagram, choose.one_of(found), whole, positive)

    def build(choose: Choices) -> Model:
        chosen = building.choose_domains(choose, diagram, stated, named, max_values)
        model = building.choose_model(choose, diagram, chosen, positive or choose.chance(1, 5))
        if not required:
            return model
        changed = _changed(choose, diagram, model, goal) if not positive else ()
        for candidate in chain([model], changed, solved(choose)):
            if meets(candidate, goal, {}):
                return candidate
        return reject()

    return strategy_of(build)


def _changed(choose: Choices, graph: Graph, model: Model, goal: t.Condition) -> Iterator[Model]:
    """The model with fewer zeros in more and more mechanisms, and then with more zeros."""
    mentioned = graph.sort(graph.ancestors(variables_of(goal)))
    names = choose.take(mentioned, len(mentioned))
    for changes in (_with_fewer_zeros, building.with_zero):
        mechanisms = building.spelled_out(model)
        for name in names:
            mechanisms[name] = changes(choose, mechanisms[name], model.domains)
            yield building.tidied(model.domains, model.latents, mechanisms)


def _varied(
    choose: Choices, graph: Graph, witness: Model, goal: t.Condition, positive: bool
) -> Model:
    """Give a witness new weights, and then random mechanisms, while it still meets the goal."""
    domains, mechanisms = witness.domains, building.spelled_out(witness)
    donor = building.choose_model(choose, graph, domains, positive)
    names = dict(zip(donor.latents, latent_names({*domains, *witness.latents}), strict=False))
    latents = {**witness.latents, **{names[u]: row for u, row in donor.latents.items()}}
    for name, row in witness.latents.items():
        trial = latents | {name: building.reweighted(choose, row)}
        if meets(Model(domains, trial, mechanisms), goal, {}):
            latents = trial
    for name, graft in building.spelled_out(donor).items():
        own = mechanisms[name]
        rows = {setting: building.reweighted(choose, row) for setting, row in own.rows.items()}
        for mechanism in (graft.renamed(names), Mechanism(own.inputs, rows)):
            if meets(Model(domains, latents, mechanisms | {name: mechanism}), goal, {}):
                mechanisms[name] = mechanism
                break
    return building.tidied(domains, latents, mechanisms)


def _with_fewer_zeros(choose: Choices, mechanism: Mechanism, domains: Domains) -> Mechanism:
    rows = {
        setting: row if all(row) else choose.one_of(building.rows_on((True,) * len(row)))
        for setting, row in mechanism.rows.items()
    }
    return Mechanism(mechanism.inputs, rows)


@lru_cache(maxsize=256)
def _witnesses(
    goal: t.Condition, graph: Graph, domains: tuple[tuple[str, tuple[str, ...]], ...]
) -> list[Model]:
    from posverify.smt.search import Search

    found = []
    with suppress(OutOfTime, TooLarge):
        search = Search(goal, graph, dict(domains), Deadline(_SOLVER_SECONDS)).witnesses()
        for witness in islice(search, _WITNESSES):
            found += [witness.model] if witness.model else []
    return found
