"""From distributions of response types to a model with latents and mechanisms."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from flint import fmpq

from posverify.bounds.program import Block, Mixture
from posverify.bounds.responses import District, Responses
from posverify.bounds.search import Point
from posverify.bounds.simplex import ZERO
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import TooLarge
from posverify.language.query import Domains, Query
from posverify.models.mechanism import Mechanism, Row, Setting, certain, latent_names
from posverify.models.model import Model

#: The latents and the mechanisms of a model.
Parts = tuple[dict[str, Row], dict[str, Mechanism]]


class Unwritten(Model):
    """A model that is written out, and becomes an ordinary one, when its parts are first read.

    A query has two for each effect and contrast, and few are ever looked at. Until then `known`
    gives its effects from the response types, and raises `TooLarge` where it cannot.
    """

    def __init__(
        self, domains: Domains, write: Callable[[], Model], known: Callable[[Any], Fraction | None]
    ) -> None:
        self.domains, self.deadline, self._write, self._known = domains, Deadline(), write, known

    def effect(self, cell: Query | str) -> Fraction | None:
        with suppress(TooLarge, OutOfTime):
            return self._known(cell)
        return self._written().effect(cell)

    def _written(self) -> Model:
        self.__dict__ = vars(self._write()) | {"deadline": self.deadline}
        self.__class__ = Model  # type: ignore[assignment]
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._written(), name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._written().__reduce_ex__(protocol)


def fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def rows_in(point: Point, twins: Set[str]) -> int:
    """At most how many rows its model lists. Independent blocks must share their one latent."""
    total = 0
    for district, mixture in point.items():
        steps = 1 + sum(len(block) - 1 for block in _tied(district, mixture, twins))
        total += steps * sum(max(len(kind) for _, kind in block) for block in mixture.blocks)
    return total


def realize(
    point: Point, responses: Responses, rest: Mapping[str, Mechanism], twins: Set[str]
) -> Parts:
    """`rest` has the mechanisms of the variables that the point leaves out.

    `twins` are needed in two worlds at once, so their mechanisms get no chance of their own.
    """
    latents, mechanisms, names = dict[str, Row](), dict(rest), latent_names(responses.domains)
    for district, mixture in point.items():
        tied = _tied(district, mixture, twins)
        # Laying each block's types along the unit interval couples them with the fewest values.
        ends = sorted({cut for block in tied for cut in _cuts(block)})
        latent = [next(names)] if tied else []
        latents |= {u: tuple(fraction(b - a) for a, b in pairwise([ZERO, *ends])) for u in latent}
        for name, rows in _rows(district, mixture, tied, ends, responses).items():
            inputs, size = (*responses.graph.parents[name], *latent), len(responses.domains[name])
            mechanisms[name] = Mechanism(inputs, rows, certain(0, size))
    return latents, mechanisms


def _rows(
    district: District, mixture: Mixture, tied: list[Block], steps: list[fmpq], responses: Responses
) -> dict[str, dict[Setting, Row]]:
    """The rows that do not surely give the first value. `steps` end the latent's values."""
    rows: dict[str, dict[Setting, Row]] = {name: {} for name in district}
    sure, setting = cache(certain), cache(lambda r: tuple(responses.setting(r).values()))
    hidden: list[Setting] = [(value,) for value in range(len(steps))] or [()]
    by_latent = set(map(id, tied))
    for block in mixture.blocks:
        if len(block) > 1 and id(block) not in by_latent:
            (response,) = block[0][1]
            row, own = _row(block, response, responses.sizes[response]), setting(response)
            rows[responses.names[response]] |= {own + value: row for value in hidden}
            continue
        ends = _cuts(block)
        for value, end in zip(hidden, steps or ends, strict=True):
            for response, code in block[bisect_left(ends, end)][1].items():
                if code:
                    row = sure(code, responses.sizes[response])
                    rows[responses.names[response]][setting(response) + value] = row
    return rows


def _tied(district: District, mixture: Mixture, twins: Set[str]) -> list[Block]:
    """The blocks that take a latent. A lone response can be left to its mechanism's own chance."""

    def is_lone(block: Block) -> bool:
        first = block[0][1].keys()
        return len(first) == 1 and all(kind.keys() == first for _, kind in block)

    free = twins.isdisjoint(district)
    return [block for block in mixture.blocks if len(block) > 1 and not (free and is_lone(block))]


def _cuts(block: Block) -> list[fmpq]:
    return list(accumulate(weight for weight, _ in block))


def _row(block: Block, response: int, size: int) -> Row:
    chances = [ZERO] * size
    for weight, kind in block:
        chances[kind[response]] += weight
    return tuple(map(fraction, chances))
