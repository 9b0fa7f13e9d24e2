"""The first-order encoding, decided by choosing its instances here and giving them to a SAT solver.

Z3 often drowns in the instances of these nested quantifiers. Here the events that the SAT solver
makes possible form a finite world, and only what is false in that world is instantiated. Every
clause is an instance of the goal or of an axiom, with new values for what must exist. So if the
clauses have no solution, the goal is impossible at every domain size.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from math import prod

from posverify.deadline import Deadline
from posverify.language import terms as t
from posverify.smt.normal import depth_of, marginal_of
from posverify.smt.problem import Problem
from posverify.smt.sat import TooHard, new_solver, solve

#: A value is a number, which no two variables share. An event is a set of values.
Event = frozenset[int]
Scope = dict[t.Term, int]
#: A condition, the truth that is asked of it, and the values of its free symbols.
Key = tuple[t.Node, bool, tuple[int, ...]]

_MOST_DEPTH = 100
_MOST_CONFLICTS = 20_000
_MOST_SETTINGS = 4_096
_INSTANCES_AT_ONCE = 3
_MOST_STEPS_PER_DISTRICT = 8


def can_chase(problem: Problem) -> bool:
    return depth_of(problem.goal) <= _MOST_DEPTH


def _plain_event(node: t.Node) -> tuple[t.Term, ...] | None:
    """The event of `P(...) > 0`, unless it compares two values of one variable."""
    event = marginal.event if (marginal := marginal_of(node)) else ()
    return event if event and len({term.name for term in event}) == len(event) else None


class Chase:
    """It leaves stated domains aside, and of a graph it uses only how districts combine. Any
    other comparison than a plain event's, such as a threshold, is an unknown relation.

    `by_name` tries for a quantifier only values that were introduced together, as one would to
    match two conditions part by part. That scales to many variables, and can miss a proof.
    """

    def __init__(
        self,
        problem: Problem,
        use_graph: bool,
        effort: int,
        deadline: Deadline,
        by_name: bool = False,
    ) -> None:
        self.problem, self.effort, self.deadline, self.by_name = problem, effort, deadline, by_name
        self.values: dict[str, list[int]] = {name: [] for name in problem.variables}
        self._names: list[str] = []
        #: How many rounds of new values led to each value.
        self._ages: list[int] = []
        self._events = {n: event for n in t.postorder(problem.goal) if (event := _plain_event(n))}
        self._free = {node: sorted(node.free) for node in t.postorder(problem.goal)}
        #: For each other comparison, its literal at each setting met so far.
        self._tests: dict[t.Node, dict[tuple[int, ...], int]] = {
            node: {}
            for node in self._free
            if type(node) is t.Comparison and node not in self._events
        }
        marginals = dict.fromkeys(frozenset(x.name for x in e) for e in self._events.values())
        #: For each marginal whose ancestors form several districts, those with their parents.
        self._factors: dict[frozenset[str], list[frozenset[str]]] = {}
        if use_graph and (graph := problem.projection):
            for names in marginals:
                deadline.check()
                if len(districts := graph.districts(graph.ancestors(names))) > 1:
                    self._factors[names] = [frozenset(graph.with_parents(d)) for d in districts]
        self._marginals = sorted(marginals, key=len)
        self._atoms: dict[Event, int] = {}
        self._literals: dict[Key, int] = {}
        self._examples: dict[Key, Scope] = {}
        self._instances: set[tuple[int, int]] = set()
        self._clauses: list[list[int]] = []
        self._count = 0
        fixed = sorted({x for e in self._events.values() for x in e if isinstance(x, t.Fixed)})
        constants: list[t.Term] = [*fixed, *sorted(problem.goal.free)]
        #: The values of the named values and of the free symbols.
        self.scope: Scope = {term: self._new(term.name, 0) for term in constants}
        #: The values that were introduced together, each under its variable's name.
        self._together = [{term.name: value for term, value in self.scope.items()}]
        self._true: set[int] = set()
        self._world: dict[Event, int] = {}
        self._truths: dict[Key, bool] = {}
        #: The events that the goal needs to be impossible in the present world.
        self._absent: dict[Event, None] = {}
        #: What could be given new values in this round, with the age that they would have.
        self._wanted: list[tuple[int, Callable[[], object]]] = []

    def refutes(self) -> bool:
        """If not, and it `is_exact`, `cells` meets the goal. It may raise `TooHard`."""
        self._clauses.append([self._atom(self._completed(frozenset(), 0))])
        self._clauses.append([self._literal(self.problem.goal, True, self.scope)])
        with new_solver() as solver:
            while self._clauses:
                solver.append_formula(self._clauses)
                self._clauses = []
                solver.set_phases(range(-self._count, 0))
                if (true := solve(solver, [], _MOST_CONFLICTS, self.deadline)) is None:
                    return True
                self._extend(true)
        return False

    @property
    def is_exact(self) -> bool:
        """Whether a world that it ends in does meet the goal."""
        return not (self.by_name or self._tests)

    @property
    def cells(self) -> list[Event]:
        return [event for event in self._world if len(event) == len(self.values)]

    def _extend(self, true: set[int]) -> None:
        """Add clauses that this solution breaks. New values come last, and oldest first."""
        self._spend(self._count // 4 + 1)
        self._true, self._truths, self._wanted, self._absent = true, {}, [], {}
        self._world = {event: atom for event, atom in self._atoms.items() if atom in true}
        self._repair(self.problem.goal, True, self.scope, set())
        cells = self.cells
        for event in () if self._clauses else self._absent:
            self._combine(event, cells)
        if not self._clauses:
            for event in sorted(self._world, key=len, reverse=True):
                self._spend(len(cells) // 8)
                if not any(event <= cell for cell in cells):
                    cells.append(event)
                    self._want_cell(event)
            youngest = min([age for age, _ in self._wanted], default=0)
            for age, give in self._wanted:
                if age == youngest:
                    give()
        if self.by_name and not self._clauses:
            settings = [{self._names[value]: value for value in cell} for cell in cells]
            if new := [known for known in settings if known not in self._together]:
                self._together += new
                self._extend(true)

    def _spend(self, steps: int) -> None:
        self.deadline.check()
        self.effort -= steps
        if self.effort < 0:
            raise TooHard

    def _new(self, name: str, age: int) -> int:
        self.values[name].append(len(self._names))
        self._names.append(name)
        self._ages.append(age)
        return self.values[name][-1]

    def _next_age(self, values: Event | tuple[int, ...]) -> int:
        return 1 + max([self._ages[value] for value in values], default=-1)

    def _completed(self, event: Event, age: int) -> Event:
        present = {self._names[value] for value in event}
        return event.union([self._new(name, age) for name in self.values if name not in present])

    def _part(self, event: Event, names: frozenset[str]) -> Event:
        return frozenset([value for value in event if self._names[value] in names])

    def _want_cell(self, event: Event) -> None:
        """A possible event is part of a possible cell."""
        age = self._next_age(event)

        def give() -> None:
            self._clauses.append([-self._atoms[event], self._atom(self._completed(event, age))])

        self._wanted.append((age, give))

    def _atom(self, event: Event) -> int:
        """The literal "this event is possible". Its parts are then possible too."""
        if event not in self._atoms:
            self._spend(1 + len(self._marginals) // 4)
            self._count = self._atoms[event] = atom = self._count + 1
            for names in self._marginals:
                if len(event) > len(names) == len(part := self._part(event, names)):
                    self._clauses.append([-atom, self._atom(part)])
        return self._atoms[event]

    def _combine(self, event: Event, cells: list[Event]) -> None:
        """An event is possible if the districts of its ancestors occur at values that agree."""
        factors = self._factors.get(frozenset([self._names[value] for value in event]), [])
        self._spend(len(factors) * (1 + len(cells) // 8))
        choices = [
            (names, [*filter(self._part(event, names).issubset, cells)]) for names in factors
        ]
        choices.sort(key=lambda choice: len(choice[1]))
        stack: list[tuple[Event, tuple[int, ...]]] = [(event, ())] if factors else []
        for _ in range(_MOST_STEPS_PER_DISTRICT * len(factors)):
            if not stack:
                return
            known, reasons = stack.pop()
            if len(reasons) == len(factors):
                return self._clauses.append([*reasons, self._atom(event)])
            names, fitting = choices[len(reasons)]
            shares = {
                self._part(cell, names): -self._world[cell]
                for cell in filter(self._part(known, names).issubset, reversed(fitting))
            }
            self._spend(1 + len(shares) // 2)
            stack += [(known | share, (*reasons, why)) for share, why in shares.items()]

    def _key(self, node: t.Node, truth: bool, scope: Scope) -> Key:
        return node, truth, tuple([scope[symbol] for symbol in self._free[node]])

    def _scopes(self, node: t.Binder, scope: Scope) -> Iterator[Scope]:
        choices = [self.values[symbol.name] for symbol in node.symbols]
        tried: Iterable[tuple[int, ...]] = product(*choices)
        self.by_name |= prod(map(len, choices)) > _MOST_SETTINGS
        if self.by_name:
            self._spend(len(self._together) * len(choices) // 16)
            tried = dict.fromkeys(
                tuple([known.get(s.name, self.values[s.name][0]) for s in node.symbols])
                for known in self._together
                if any(s.name in known for s in node.symbols)
            ) or [tuple([values[0] for values in choices])]
        for values in tried:
            self._spend(1 + len(scope) // 8 + len(choices) // 4)
            yield scope | dict(zip(node.symbols, values, strict=True))

    def _literal(self, node: t.Node, truth: bool, scope: Scope) -> int:
        """A literal that implies that the node has this truth."""
        if isinstance(node, t.Not):
            return self._literal(node.body, not truth, scope)
        if node in self._events:
            atom = self._atom(frozenset([scope[term] for term in self._events[node]]))
            return atom if truth else -atom
        key = self._key(node, truth, scope)
        if node in self._tests:
            if key[2] not in self._tests[node]:
                self._count = self._tests[node][key[2]] = self._count + 1
            return self._tests[node][key[2]] * (1 if truth else -1)
        if key not in self._literals:
            self._count = self._literals[key] = gate = self._count + 1
            if isinstance(node, t.Junction):
                parts = [self._literal(part, truth, scope) for part in node.parts]
                groups = [[part] for part in parts] if _asks_all(node, truth) else [parts]
                self._clauses += [[-gate, *group] for group in groups]
            elif isinstance(node, t.Truth) and node.value != truth:
                self._clauses.append([-gate])
        return self._literals[key]

    def _has(self, node: t.Node, truth: bool, scope: Scope) -> bool:
        """Whether the node has this truth in the present world."""
        if node in self._events:
            event = frozenset([scope[term] for term in self._events[node]])
            if not (truth or event in self._world):
                self._absent[event] = None
            return (event in self._world) == truth
        if node in self._tests:
            return (self._tests[node].get(self._key(node, truth, scope)[2]) in self._true) == truth
        if isinstance(node, t.Not):
            return self._has(node.body, not truth, scope)
        if isinstance(node, t.Truth):
            return node.value == truth
        join = all if _asks_all(node, truth) else any
        if not isinstance(node, t.Binder):
            return join(self._has(part, truth, scope) for part in node.children)
        key = self._key(node, truth, scope)
        if key not in self._truths:
            scopes: Iterable[Scope] = self._scopes(node, scope)
            if self.by_name and join is any:
                scopes = [scope | self._examples[key]] if key in self._examples else []
            self._truths[key] = join(self._has(node.body, truth, inner) for inner in scopes)
        return self._truths[key]

    def _repair(self, node: t.Node, truth: bool, scope: Scope, seen: set[Key]) -> None:
        """The node's literal is true. If the world disagrees, follow it down to a quantifier."""
        key = self._key(node, truth, scope)
        if key in seen or self._has(node, truth, scope):
            return
        seen.add(key)
        if isinstance(node, t.Not):
            self._repair(node.body, not truth, scope, seen)
        elif isinstance(node, t.Junction):
            parts = [p for p in node.parts if self._literal(p, truth, scope) in self._true]
            for part in parts if _asks_all(node, truth) else parts[:1]:
                self._repair(part, truth, scope, seen)
        elif _asks_all(node, truth):
            assert isinstance(node, t.Binder)
            self._instantiate(node, truth, scope, seen)
        elif key in self._examples:
            self._repair(node.children[0], truth, scope | self._examples[key], seen)
        else:
            self._wanted.append((self._next_age(key[2]), lambda: self._exemplify(key, scope)))

    def _instantiate(self, node: t.Binder, truth: bool, scope: Scope, seen: set[Key]) -> None:
        gate, added = self._literal(node, truth, scope), 0
        for inner in self._scopes(node, scope):
            if self._has(node.body, truth, inner):
                continue
            instance = self._literal(node.body, truth, inner)
            if (gate, instance) in self._instances:
                if instance in self._true:
                    self._repair(node.body, truth, inner, seen)
                continue
            self._instances.add((gate, instance))
            self._clauses.append([-gate, instance])
            if (added := added + 1) == _INSTANCES_AT_ONCE:
                return

    def _exemplify(self, key: Key, scope: Scope) -> None:
        node, truth, values = key
        assert isinstance(node, t.Binder)
        age = self._next_age(values)
        new: Scope = {symbol: self._new(symbol.name, age) for symbol in node.symbols}
        self._examples[key] = new
        self._together.append({term.name: v for term, v in (*scope.items(), *new.items())})
        self._clauses.append([-self._literals[key], self._literal(node.body, truth, scope | new)])


def _asks_all(node: t.Node, truth: bool) -> bool:
    return isinstance(node, t.And | t.Forall) == truth
