"""Making a failing model as plain as it can be, one small change at a time."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction

from posverify.language.query import Domains
from posverify.models.mechanism import Mechanism, Row, certain
from posverify.models.model import Model
from posverify.strategies.building import intricacy, rows_on, spelled_out, tidied, values_of

_MOST_TRIES = 1500


def simplest(model: Model, kept: Domains, fails: Callable[[Model], bool]) -> Model:
    """A failing model that no single change makes simpler. It keeps the values in `kept`."""
    tried: set[str] = set()
    while len(tried) < _MOST_TRIES:
        for candidate in _simpler(model, kept):
            if (key := Model.__repr__(candidate)) not in tried and len(tried) < _MOST_TRIES:
                tried.add(key)
                if _size(candidate) < _size(model) and fails(candidate):
                    model = candidate
                    break
        else:
            break
    return model


def _size(model: Model) -> tuple[object, ...]:
    """The order of "simpler": fewer values, inputs and distinct rows, then plainer numbers."""
    mechanisms = spelled_out(model).values()
    rows = [*model.latents.values(), *(row for m in mechanisms for row in m.rows.values())]
    return (
        sum(map(len, values_of(model.domains, model.latents).values())),
        sum(len(mechanism.inputs) for mechanism in mechanisms),
        sum(len({row for row in m.rows.values() if 1 not in row}) for m in mechanisms),
        sorted(map(intricacy, rows), reverse=True),
    )


def _simpler(model: Model, kept: Domains) -> Iterator[Model]:
    domains, latents, mechanisms = model.domains, model.latents, spelled_out(model)
    values = values_of(domains, latents)

    def changed(name: str, rows: Mapping[tuple[str | int, ...], Row]) -> Model:
        return tidied(
            domains, latents, mechanisms | {name: Mechanism(mechanisms[name].inputs, rows)}
        )

    for name, own in values.items():
        if len(own) > 2 and own[-1] not in kept.get(name, ()):
            for dropped in reversed(range(len(own))):
                for heir in range(len(own) - 1):
                    yield _without_value(model, name, dropped, heir)
    for name, mechanism in mechanisms.items():
        for row in _plain_rows(len(domains[name])):
            yield changed(name, dict.fromkeys(mechanism.rows, row))
        for place, other in enumerate(mechanism.inputs):
            for value in values[other]:
                rows = mechanism.rows
                yield changed(name, {s: rows[*s[:place], value, *s[place + 1 :]] for s in rows})
    for name, row in latents.items():
        yield tidied(domains, {**latents, name: rows_on((True,) * len(row))[0]}, mechanisms)
    for name, mechanism in mechanisms.items():
        rows = mechanism.rows
        for old in dict.fromkeys(rows.values()):
            for new in (*_plain_rows(len(old)), *dict.fromkeys(rows.values())):
                yield changed(name, {s: new if row == old else row for s, row in rows.items()})
        for setting, old in rows.items():
            for new in _plain_rows(len(old)):
                if intricacy(new) < intricacy(old):
                    yield changed(name, {**rows, setting: new})


def _plain_rows(size: int) -> list[Row]:
    return [*(certain(index, size) for index in range(size)), *rows_on((True,) * size)[:3]]


def _without_value(model: Model, name: str, dropped: int, heir: int) -> Model:
    """Give one value's probability to another. Later values move down to fill its place."""
    own = values_of(model.domains, model.latents)[name]
    renamed = dict(zip((v for v in own if v != own[dropped]), own, strict=False))

    def merged(row: Row) -> Row:
        rest: list[Fraction] = [*row[:dropped], *row[dropped + 1 :]]
        rest[heir] += row[dropped]
        return tuple(rest)

    mechanisms = {}
    for other, mechanism in spelled_out(model).items():
        rows = {s: merged(row) if other == name else row for s, row in mechanism.rows.items()}
        if name in mechanism.inputs:
            at = mechanism.inputs.index(name)
            rows = {
                (*s[:at], renamed[s[at]], *s[at + 1 :]): row
                for s, row in rows.items()
                if s[at] in renamed
            }
        mechanisms[other] = Mechanism(mechanism.inputs, rows)
    return tidied(
        {
            other: values[:-1] if other == name else values
            for other, values in model.domains.items()
        },
        {other: merged(row) if other == name else row for other, row in model.latents.items()},
        mechanisms,
    )
