"""Can some distribution meet a condition? The free symbols may take any values.

With a graph, only its models count. `domains` may cover some variables or none.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, TooLarge, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Domains
from posverify.smt import sizes as plans
from posverify.smt.answers import Answer, Encoding, Impossible, Proof, Unknown, Witness, scope_of
from posverify.smt.candidates import from_chase, from_probability, from_support
from posverify.smt.chase import Chase, can_chase
from posverify.smt.decoding import Candidate
from posverify.smt.extension import TooFewValues
from posverify.smt.first_order import FirstOrder
from posverify.smt.probability import Parametric, Probability
from posverify.smt.problem import Problem, Sizes
from posverify.smt.sat import TooHard
from posverify.smt.simplifier import simplify
from posverify.smt.solvers import Z3
from posverify.smt.support import Support, cost
from posverify.smt.witnesses import first_witness

#: Z3's effort and seed on each try of the first-order encoding.
_FIRST, _SECOND = [(10_000, 0)], [(100_000, 1)]
_THOROUGH = [(300_000, 2), (1_000_000, 3)]
_CHASE_EFFORT = 200_000
#: For each node of the condition.
_MATCHING_EFFORT = 200
#: Limits on `cost`: before the first-order try, and for sizes of our own choice.
_CHEAP, _OPTIONAL = 20_000, 200_000
#: How many supports to try where a solution need not give a witness.
_MOST_FAILURES = 4
_MOST_DENSE = 2


class Search:
    """Small sizes first, where most witnesses are; then a proof; then larger sizes.

    Supports with few cells come first, or if `dense`, only a few with many at each size.
    """

    def __init__(
        self,
        condition: t.Condition,
        graph: Graph | None = None,
        domains: Domains | None = None,
        deadline: Deadline | None = None,
        encoding: Encoding | None = None,
        z3: Z3 | None = None,
        dense: bool = False,
    ) -> None:
        self.problem = Problem(condition, graph, domains)
        self.deadline, self.encoding, self.dense = deadline or Deadline(), encoding, dense
        if encoding == "support" and self.problem.thresholds:
            raise InputError(
                f"the support encoding cannot express {self.problem.thresholds[0]}; "
                "use the probability encoding"
            )
        self.z3 = z3 or Z3(self.deadline)
        self.settled: Impossible | None = None
        #: The sizes shown to have no witness, in the order tried.
        self.bounded: list[Impossible] = []
        self._hint: Sizes | None = None
        #: Whether the encodings allow distributions that the graph does not.
        self._relaxed = bool(graph and self.problem.thresholds)
        #: Whether a witness is known to exist, so that no bounded answer would be honest.
        self._suspected = False
        self._seen: dict[frozenset[tuple[str, ...]], Witness] = {}
        self._world: Chase | None = None
        self._matched = 0
        self._tried: dict[tuple[tuple[int, ...], int | None], bool] = {}

    def answer(self) -> Answer:
        """A small checked `Witness`, `Impossible` or `Unknown`. It never raises `OutOfTime`.

        Only an `Impossible` that is `complete` rules out every size that `domains` leaves open.
        """
        reason = None
        try:
            if witness := next(chain(self._seen.values(), self.witnesses()), None):
                return witness
        except (OutOfTime, TooLarge) as error:
            reason = str(error)
        if self.settled:
            return self.settled
        if self._suspected:
            return Unknown(reason or "the solver found a solution, but no exact witness came of it")
        if self.bounded:
            return self.bounded[-1]
        if self._relaxed and not reason:
            reason = "no proof was found, nor an exact model of the graph that meets the thresholds"
        if (unstated := sorted(self.problem.tested - self.problem.stated.keys())) and not reason:
            reason = f"no proof and no witness was found; give domains for {listing(unstated)}"
        return Unknown(reason or "no proof was found, and the search at given sizes is too large")

    def short_proof(self) -> Impossible | None:
        """One short try at a complete proof. `None` says nothing. It may raise `OutOfTime`."""
        self.match_parts()
        if len(plans.small_sizes(self.problem)) == 1:
            next(self.smallest_witnesses(), None)
        self.try_first_order()
        return self.settled

    def glance(self) -> None:
        """Try the smallest sizes now, in case no time is left when the answer is asked for."""
        with suppress(OutOfTime, TooLarge):
            self.match_parts()
            next(self._with_room(lambda: self._cheaply(plans.first_sizes)), None)

    def smallest_witnesses(self) -> Iterator[Witness]:
        """The cheap first stage of `witnesses`, which then goes on from there."""
        return self._with_room(lambda: self._cheaply(plans.small_sizes))

    def small_witnesses(self) -> Iterator[Witness]:
        return self._with_room(lambda: self._cheaply(plans.small_sizes, plans.uneven_sizes))

    def witnesses(self) -> Iterator[Witness]:
        """Each with another support. That they end proves nothing. It may raise `OutOfTime`."""
        return self._with_room(self._explore)

    def _with_room(self, explore: Callable[[], Iterator[Witness]]) -> Iterator[Witness]:
        while True:
            try:
                yield from explore()
                return
            except TooFewValues as shortage:
                old = self.problem
                self.problem = Problem(
                    old.condition, old.graph, old.stated, old.also + shortage.names
                )
                self._hint, self._tried, self._suspected, self.bounded = None, {}, False, []

    def _cheaply(self, *kinds: Callable[[Problem], Iterable[Sizes]]) -> Iterator[Witness]:
        for sizes in chain.from_iterable(kind(self.problem) for kind in kinds):
            yield from self._at(sizes, (2, 1) if self.dense else (1, 2), _CHEAP)

    def _explore(self) -> Iterator[Witness]:
        small = plans.small_sizes(self.problem)
        first_order = self.encoding in (None, "first-order")
        if first_order:
            self.match_parts()
            yield from self._cheaply(plans.first_sizes)
            if len(small) > 1:
                # Among many variables, a long proof that fails costs more than all these tries.
                self._chase(bool(self.problem.graph), _CHASE_EFFORT // 4)
                yield from self._cheaply(plans.uneven_sizes, plans.small_sizes)
            self.try_first_order()
            yield from self._cheaply(plans.uneven_sizes)
        even = plans.even_sizes(self.problem)
        hinted = plans.hinted_sizes(self.problem, self._hint)
        for sizes in (*small, *even[:2], *hinted, *plans.threshold_sizes(self.problem), *even[2:]):
            yield from self._thoroughly_at(sizes)
        if self._world and not (self._seen or self.settled):
            yield from self._from_world(self._world)
        if first_order and self._hint is None:
            self._ask_z3(_THOROUGH)
            for sizes in plans.hinted_sizes(self.problem, self._hint):
                yield from self._thoroughly_at(sizes)

    def match_parts(self, thorough: bool = False) -> None:
        """The quickest try at a proof, which suits conditions that are alike, however large."""
        effort = _MATCHING_EFFORT * (10 if thorough else 1)
        if (
            self._matched >= effort
            or self.settled
            or self._seen
            or self.encoding not in (None, "first-order")
        ):
            return
        self._matched, old = effort, self.problem
        problem = Problem(simplify(old.condition, (), self.deadline), old.graph)
        effort *= len(list(t.postorder(problem.goal)))
        with suppress(TooHard):
            if can_chase(problem) and Chase(problem, True, effort, self.deadline, True).refutes():
                self._settle(Proof("first-order", {}, old.also))

    def try_first_order(self) -> None:
        """A short try. Z3 is quick on most proofs, and the chase finds most of the others."""
        self.match_parts(thorough=True)
        self._ask_z3(_FIRST)
        if self.problem.graph:
            # Most proofs need nothing from the graph, and are shorter without it.
            needs_graph = self._chase(False, _CHASE_EFFORT // 10)
            self._ask_z3(_SECOND)
            if not (self._chase(True, _CHASE_EFFORT) or needs_graph):
                self._chase(False, _CHASE_EFFORT)
            return
        self._world = self._chase(False, _CHASE_EFFORT)
        if self._world and not self.problem.stated:
            self._suspected = True
            self._hint = self._hint or {n: len(v) for n, v in self._world.values.items()}
        self._ask_z3(_SECOND)

    def _chase(self, use_graph: bool, effort: int) -> Chase | None:
        """Try for a proof. The result is the chase, if it ended in a world that meets the goal."""
        problem = self.problem
        # With no graph, that world is worth having even if no proof can exist.
        hopeless = self._suspected and problem.graph
        if self.settled or self._seen or hopeless or not can_chase(problem):
            return None
        chase = Chase(problem, use_graph, effort, self.deadline)
        if not chase.is_exact:
            chase.effort //= 10
        with suppress(TooHard):
            if not chase.refutes():
                return chase if chase.is_exact else None
            self._settle(Proof("first-order", {}, problem.also))
        return None

    def _ask_z3(self, tries: Iterable[tuple[int, int]]) -> None:
        if self.settled or self._seen or self._hint is not None:
            return
        problem = self.problem
        # Stated domains seldom matter to a proof, and often slow it down.
        versions = [problem.unstated(), problem] if problem.stated else [problem]
        encodings = []
        with suppress(TooLarge):
            encodings = list(map(FirstOrder, versions))
        for effort, seed in tries:
            for encoding in list(encodings):
                # Reading a script counts as effort too.
                reply = self.z3.run(encoding.script, effort + 2 * len(encoding.script), seed)
                if reply.status == "unsat":
                    self._settle(Proof("first-order", encoding.problem.stated, problem.also))
                    return
                if reply.status == "sat" and encoding.problem is problem:
                    sorts = encoding.sorts
                    self._hint = {n: reply.sizes.get(sorts[n], 1) for n in problem.variables}
                    self._suspected |= encoding.exact
                    return
                if reply.status == "sat":
                    encodings.remove(encoding)

    def _from_world(self, chase: Chase) -> Iterator[Witness]:
        """The last resort, for conditions on too many variables to list their cells."""
        for candidate, scope in from_chase(chase):
            if witness := first_witness([candidate], [scope], self.problem, self.deadline):
                self._seen[frozenset(witness.distribution.cells)] = witness
                yield witness
                return

    def _settle(self, proof: Proof) -> None:
        self.settled = Impossible(scope_of(self.problem.stated), True, proof)

    def _thoroughly_at(self, sizes: Sizes) -> Iterator[Witness]:
        limit = _OPTIONAL if plans.is_optional(self.problem, sizes) else limits.ENCODING_STEPS
        yield from self._at(sizes, (1, 2, 3, None, 4, 6), limit)

    def _at(self, sizes: Sizes, latents: Iterable[int | None], limit: int) -> Iterator[Witness]:
        """Grow the latents. Only with `None`, as many values as can matter, is `unsat` a proof."""
        problem = self.problem
        confounded = bool(problem.projection and problem.projection.causes)
        for latent_size in latents if confounded else [None]:
            key = (tuple(sizes.values()), latent_size)
            if self.settled or self._tried.get((key[0], None)):
                return
            if key in self._tried or cost(problem, sizes, latent_size) > limit:
                continue
            self._tried[key] = False
            with suppress(TooHard):
                if proof := (yield from self._solve(problem.domains(sizes), latent_size)):
                    self._tried[key] = True
                    if latent_size is None:
                        self._refuted(sizes, proof)

    def _solve(
        self, domains: Domains, latent_size: int | None
    ) -> Generator[Witness, None, Proof | None]:
        """Yield witnesses. Return a proof if the encoding has no solution."""
        problem, deadline = self.problem, self.deadline
        if not problem.thresholds and self.encoding != "probability":
            support = Support(problem, domains, latent_size, deadline)
            solvable = yield from self._checked(support, from_support(support, self.dense))
            return None if solvable else Proof("support", domains, problem.also)
        reals = Probability(problem, domains, latent_size, deadline)
        sizes = {name: len(values) for name, values in domains.items()}
        small = cost(problem, sizes, latent_size) <= limits.NONLINEAR_ENCODING_STEPS
        optional = plans.is_optional(problem, sizes)
        if not (reals.linear or small):
            raise TooHard
        if not (yield from self._checked(reals, from_probability(reals, self.z3, optional))):
            return Proof("probability", domains, problem.also)
        if problem.projection and self._relaxed and small and not self._seen:
            exact = Parametric(problem, domains, latent_size or 1, deadline)
            solvable = yield from self._checked(exact, from_probability(exact, self.z3, optional))
            if not (solvable or problem.projection.causes):
                return Proof("parameters", domains, problem.also)
        return None

    def _refuted(self, sizes: Sizes, proof: Proof) -> None:
        """Sizes that were only a guess at a witness are not worth reporting."""
        stated = self.problem.stated
        if self.encoding == "first-order":
            return
        if any(len(proof.domains[n]) < len(stated[n]) for n in stated if n in proof.domains):
            return
        if proof.domains.keys() <= stated.keys():
            self._settle(proof)
        elif sizes in plans.even_sizes(self.problem) and self.problem.tested <= stated.keys():
            self.bounded.append(Impossible(scope_of({**proof.domains, **stated}), False, proof))

    def _checked(
        self, encoding: Support, groups: Iterable[Iterable[Candidate]]
    ) -> Generator[Witness, None, bool]:
        """Yield the witnesses among the candidates. Return whether there were any candidates."""
        solvable, failures = False, 0
        most_failures = 1 if self._relaxed else _MOST_FAILURES
        stated = self.problem.stated
        domains = {name: stated.get(name, values) for name, values in encoding.domains.items()}
        for group in islice(groups, _MOST_DENSE if self.dense else None):
            solvable = True
            self._suspected |= domains == encoding.domains and not self._relaxed
            witness = first_witness(group, encoding.scopes, self.problem, self.deadline)
            if witness is None:
                failures += 1
                if failures == most_failures:
                    break
            elif (support := frozenset(witness.distribution.cells)) not in self._seen:
                self._seen[support] = witness
                yield witness
        return solvable
