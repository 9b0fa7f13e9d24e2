"""From distributions of response types to a model with latents and mechanisms."""

from bisect import bisect_left
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise

from flint import fmpq

from posverify import limits
from posverify.bounds.program import Block
from posverify.bounds.responses import Responses
from posverify.bounds.search import Point
from posverify.bounds.simplex import ZERO
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.models.mechanism import Mechanism, Row, Setting, certain, latent_names
from posverify.models.model import Model


def fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def realize(
    point: Point, responses: Responses, deadline: Deadline, rest: Mapping[str, Mechanism]
) -> Model:
    """`rest` has the mechanisms of the variables that the point leaves out."""
    domains, parents = responses.domains, responses.graph.parents
    latents, mechanisms, names = dict[str, Row](), dict(rest), latent_names(domains)
    sure = cache(certain)
    for district, mixture in point.items():
        deadline.check()
        size = {name: len(domains[name]) for name in district}
        read = [sorted({r for _, kind in block for r in kind}) for block in mixture.blocks]
        tied = [b for b, own in zip(mixture.blocks, read, strict=True) if len(own) > 1 < len(b)]
        # Laying each block's types along the unit interval couples them with the fewest values.
        cuts = sorted(cut for block in tied for cut in _cuts(block))
        steps = [(start, end) for start, end in pairwise([ZERO, *cuts]) if start != end]
        if len(steps) * sum(map(len, read)) > limits.END_MODEL_ROWS:
            raise TooLarge("the models at the ends would have too many rows")
        latent = [next(names)] if tied else []
        latents |= {u: tuple(fraction(end - start) for start, end in steps) for u in latent}
        rows: dict[str, dict[Setting, Row]] = {name: {} for name in district}
        for block, own in zip(mixture.blocks, read, strict=True):
            ends = _cuts(block)
            kinds = [block[bisect_left(ends, end)][1] for _, end in steps] or [block[0][1]]
            for response in own:
                name, setting = responses.names[response], responses.setting(response).values()
                if len(own) == 1 < len(block):
                    chosen = [_row(block, response, size[name])] * len(kinds)
                else:
                    chosen = [sure(kind.get(response, 0), size[name]) for kind in kinds]
                for value, row in enumerate(chosen):
                    if row is not sure(0, size[name]):
                        rows[name][(*setting, value) if tied else tuple(setting)] = row
        for name in district:
            mechanisms[name] = Mechanism((*parents[name], *latent), rows[name], sure(0, size[name]))
    model = Model(domains, latents, {name: mechanisms[name] for name in domains})
    model.deadline = deadline
    return model


def _cuts(block: Block) -> list[fmpq]:
    return list(accumulate(weight for weight, _ in block))


def _row(block: Block, response: int, size: int) -> Row:
    chances = [ZERO] * size
    for weight, kind in block:
        chances[kind.get(response, 0)] += weight
    return tuple(map(fraction, chances))
