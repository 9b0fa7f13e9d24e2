"""The graphical half of IDENTIFY (Algorithms 1 and 2): which c-factor comes from which.

Every method follows the same plan, and differs in the formula and condition that it writes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph


@dataclass(frozen=True)
class Hedge:
    """Two nested sets that show that P(outcomes | do(treatments)) is not identifiable.

    Bidirected edges connect each set, and within each set every node leads to one of `roots`. The
    forest holds a treatment. The subforest holds none, and reaches the outcomes avoiding them.
    """

    forest: tuple[str, ...]
    subforest: tuple[str, ...]
    roots: tuple[str, ...]
    #: For a conditional query, these are those of the joint effect that it reduces to (7.3).
    treatments: tuple[str, ...]
    outcomes: tuple[str, ...]

    def to_dict(self) -> dict[str, list[str]]:
        return {key: list(nodes) for key, nodes in vars(self).items()}


@dataclass(eq=False, slots=True)
class Stage:
    """Q[nodes] comes from Q[within], of which it is a district.

    Q[within] is a marginal of the c-factor of `source`, or of P(V) if that is `None`.
    """

    nodes: tuple[str, ...]
    within: tuple[str, ...]
    source: Stage | None
    depth: int = 0


class Plan:
    """How to reach the c-factor of each district of Y+, or else the hedge in the way.

    `position` is a topological order. By default, the treatments and their descendants come last.
    """

    def __init__(
        self,
        graph: Graph,
        treatments: Iterable[str],
        outcomes: Iterable[str],
        position: Mapping[str, int] | None = None,
        deadline: Deadline | None = None,
    ) -> None:
        self.graph, self.deadline = graph, deadline or Deadline()
        self.treatments, self.outcomes = tuple(treatments), tuple(outcomes)
        self.position = position or unaffected_first(graph, self.treatments)
        self._mentions = 0
        ancestors = graph.ancestors(self.outcomes)
        self.ancestors = self.sort(ancestors)
        relevant = graph.ancestors(self.outcomes, ancestors.difference(self.treatments))
        #: Y+: the outcomes, and their ancestors in the graph without the treatments.
        self.relevant = self.sort(relevant)
        self.targets: list[Stage] = []
        self.hedge: Hedge | None = None
        self._stages: dict[tuple[Stage, tuple[str, ...], tuple[str, ...]], Stage] = {}
        top: dict[str, Stage] = {}
        for node in self.relevant:
            if node not in relevant:
                continue
            if not graph.siblings[node]:
                self.targets.append(Stage((node,), self.ancestors, None))
                continue
            if node not in top:
                stage = Stage(self.sort(graph.district([node], ancestors)), self.ancestors, None)
                top.update(dict.fromkeys(stage.nodes, stage))
            target = graph.district([node], relevant)
            relevant -= target
            found = self._descend(top[node], target)
            if isinstance(found, Hedge):
                self.hedge = found
                return
            self.targets.append(found)

    def _descend(self, stage: Stage, target: set[str]) -> Stage | Hedge:
        while len(stage.nodes) > len(target):
            within = self.graph.ancestors(target, set(stage.nodes))
            if len(within) == len(stage.nodes):
                inner = self.sort(target)
                roots = tuple(v for v in inner if target.isdisjoint(self.graph.children[v]))
                return Hedge(stage.nodes, inner, roots, self.treatments, self.outcomes)
            nodes, kept = self.sort(self.graph.district(target, within)), self.sort(within)
            self.spend(len(stage.nodes) + len(kept) + len(nodes))
            below = Stage(nodes, kept, stage, stage.depth + 1)
            stage = self._stages.setdefault((stage, nodes, kept), below)
        return stage

    def sort(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(nodes, key=self.position.__getitem__))

    @property
    def is_shallow(self) -> bool:
        """Whether sums nest so little that writing each afresh costs less than it saves."""
        return max([stage.depth for stage in self.targets]) <= 8

    def stages(self) -> list[Stage]:
        """Every stage, each after its source."""
        found: dict[Stage, None] = {}
        for target in self.targets:
            chain = []
            stage: Stage | None = target
            while stage and stage not in found:
                chain.append(stage)
                stage = stage.source
            found.update(dict.fromkeys(reversed(chain)))
        return list(found)

    def blankets(self, stage: Stage) -> list[tuple[str, set[str], set[str]]]:
        """Each node, the rest of its district among its predecessors, and that district's parents.

        Given those two sets, the node is independent of its other predecessors.
        """
        found = []
        # A district so far is filed under its last node, to which `later` leads from the others.
        later: dict[str, str] = {}
        closed: dict[str, tuple[set[str], set[str]]] = {}
        for node in stage.nodes:
            district, parents = set[str](), set(self.graph.parents[node])
            for other in self.graph.siblings[node]:
                while other in later:
                    later[other], other = node, later[other]
                if other in closed:
                    members, above = closed.pop(other)
                    later[other] = node
                    district.update(members, (other,))
                    parents |= above
            parents -= district
            closed[node] = district, parents
            self.spend(len(district) + len(parents))
            found.append((node, district, parents))
        return found

    def spend(self, mentions: int) -> None:
        """Count work that grows faster than the graph, and refuse once there is too much."""
        self.deadline.check()
        self._mentions += mentions
        if self._mentions > limits.DERIVATION_MENTIONS:
            raise InputError(
                f"the derivation would name variables more than {limits.DERIVATION_MENTIONS:,} "
                "times, which is the limit; mark the variables that are of no interest as latent"
            )


def unaffected_first(graph: Graph, treatments: Iterable[str]) -> dict[str, int]:
    """Positions in a topological order that puts the treatments and their descendants last."""
    position = dict(graph.position)
    for node in graph.descendants(treatments):
        position[node] += len(position)
    return position
