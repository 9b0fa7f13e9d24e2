"""Shrinking a pair until a person can check it by hand.

One pair is simpler than another if it has fewer latent values, then fewer inputs, then fewer listed
rows, then smaller denominators. Every step must pass the checker.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import prod

from posverify.deadline import OutOfTime
from posverify.models.mechanism import Mechanism, Row, Setting, certain, uniform
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.witness.assemble import certify, completed

#: Tries, times the graph's nodes. A count, so that the result does not depend on the clock.
_EFFORT = 3000
_MOST_ROWS = 256

Change = Callable[[Model], Model]


def shrink(pair: Pair) -> Pair:
    tries = _EFFORT // len(pair.domains)
    improved = True
    try:
        while improved:
            improved = False
            for name in pair.models[0].order:
                for changes in _changes(pair, name):
                    if (tries := tries - 1) < 0:
                        return pair
                    pair.models[0].deadline.check()
                    first, second = (c(m) for c, m in zip(changes, pair.models, strict=True))
                    if _size(first, second) >= _size(*pair.models):
                        continue
                    if simpler := certify(pair.graph, pair.query, (first, second), pair.condition):
                        pair, improved = simpler, True
                        break
    except OutOfTime:
        pass
    return pair


def _size(*models: Model) -> tuple[int, ...]:
    latents = [row for model in models for row in model.latents.values()]
    mechanisms = [mechanism for model in models for mechanism in model.mechanisms.values()]
    rows = [row for m in mechanisms for row in (*m.rows.values(), m.otherwise or ())]
    return (
        sum(map(len, latents)),
        sum(len(mechanism.inputs) for mechanism in mechanisms),
        len(rows),
        sum(p.denominator for row in latents + rows for p in row),
    )


def _changes(pair: Pair, name: str) -> Iterator[tuple[Change, Change]]:
    """Ways to simplify one latent or mechanism, in both models or in one."""
    first, second = pair.models
    both: list[Change] = []
    single: list[Change] = []
    if name in first.latents and name in second.latents:
        size = len(first.latents[name])
        both += [partial(_without_value, name, value) for value in range(size) if size > 1]
        both.append(partial(_with_latent, name, uniform(size)))
    elif name in first.mechanisms:
        inputs = first.mechanisms[name].inputs
        values = _values(first, inputs)
        if prod(map(len, values)) > _MOST_ROWS or inputs != second.mechanisms[name].inputs:
            return
        if not inputs and all(1 in model.mechanisms[name].row(()) for model in pair.models):
            return
        size = len(first.domains[name])
        plain = [*(certain(value, size) for value in range(size)), uniform(size)]
        both += [partial(_with_mechanism, name, Mechanism(otherwise=row)) for row in plain]
        both += [
            partial(_with_input_fixed, name, other, value)
            for other, choices in zip(inputs, values, strict=True)
            for value in choices
        ]
        for setting in product(*values):
            rows = [model.mechanisms[name].row(setting) for model in pair.models]
            usual = first.mechanisms[name].otherwise or rows[0]
            edits = [
                partial(_with_row, name, setting, row) for row in dict.fromkeys([usual, *plain])
            ]
            both += edits
            single += edits if rows[0] != rows[1] else []
    yield from ((change, change) for change in both)
    for change in single:
        yield change, _unchanged
        yield _unchanged, change


def _unchanged(model: Model) -> Model:
    return model


def _values(model: Model, inputs: tuple[str, ...]) -> list[Setting]:
    return [model.domains.get(name) or tuple(range(len(model.latents[name]))) for name in inputs]


def _tabulated(model: Model, inputs: tuple[str, ...], row: Callable[[Setting], Row]) -> Mechanism:
    rows = {setting: row(setting) for setting in product(*_values(model, inputs))}
    usual = Counter(rows.values()).most_common(1)[0][0]
    return Mechanism(inputs, {s: r for s, r in rows.items() if r != usual}, usual)


def _with_mechanism(name: str, mechanism: Mechanism, model: Model) -> Model:
    return completed(
        model.domains, model.latents, {name: mechanism}, model.deadline, model.mechanisms
    )


def _with_latent(name: str, row: Row, model: Model) -> Model:
    return completed(model.domains, {**model.latents, name: row}, model.mechanisms, model.deadline)


def _with_row(name: str, setting: Setting, row: Row, model: Model) -> Model:
    old = model.mechanisms[name]
    new = _tabulated(model, old.inputs, lambda other: row if other == setting else old.row(other))
    return _with_mechanism(name, new, model)


def _with_input_fixed(name: str, dropped: str, value: str | int, model: Model) -> Model:
    old = model.mechanisms[name]
    at = old.inputs.index(dropped)
    inputs = old.inputs[:at] + old.inputs[at + 1 :]
    new = _tabulated(model, inputs, lambda s: old.row((*s[:at], value, *s[at:])))
    return _with_mechanism(name, new, model)


def _without_value(latent: str, value: int, model: Model) -> Model:
    kept = [other for other in range(len(model.latents[latent])) if other != value]
    if not (total := sum(model.latents[latent][other] for other in kept)):
        return model
    mechanisms = dict(model.mechanisms)
    for name in model.reach[latent]:
        old = mechanisms[name]
        at = old.inputs.index(latent)
        rows: dict[Setting, Row] = {
            (*s[:at], kept.index(int(s[at])), *s[at + 1 :]): row
            for s, row in old.rows.items()
            if s[at] != value
        }
        mechanisms[name] = Mechanism(old.inputs, rows, old.otherwise)
    chances = tuple(model.latents[latent][other] / total for other in kept)
    return completed(model.domains, {**model.latents, latent: chances}, mechanisms, model.deadline)
