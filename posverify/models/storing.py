"""A model's latents and mechanisms as JSON, and the checks that they form a model."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

from posverify.errors import InputError, listing
from posverify.language.numbers import parse_number, ratio_text
from posverify.models.fields import field_of
from posverify.models.mechanism import Mechanism, Row
from posverify.remembering import remembered

_LONG = 2_000


def read_parts(data: object, place: str) -> tuple[dict[str, Row], dict[str, Mechanism]]:
    known: dict[str, Row] = {}

    def row_of(source: object, key: str, where: str) -> Row:
        listed = field_of(source, key, list, where)
        if (text := repr(listed)) not in known:
            known[text] = tuple(parse_number(p, where) for p in listed)
        return known[text]

    stated = field_of(data, "latents", dict, place, {})
    latents = {name: row_of(stated, name, f"the latents of {place}") for name in stated}
    mechanisms = {}
    for name, entry in field_of(data, "mechanisms", dict, place).items():
        where = f"the mechanism of {name} in {place}"
        inputs = tuple(map(str, field_of(entry, "inputs", list, where, [])))
        rows = {}
        for listed in field_of(entry, "rows", list, where, []):
            setting = tuple(field_of(listed, "when", list, f"a row of {where}"))
            if not {type(value) for value in setting} <= {str, int} or setting in rows:
                raise InputError(f"{where} has a damaged or repeated row {list(setting)}")
            rows[setting] = row_of(listed, "p", f"a row of {where}")
        rest = None if entry.get("otherwise") is None else row_of(entry, "otherwise", where)
        mechanisms[name] = Mechanism(inputs, rows, rest)
    return latents, mechanisms


def write_parts(latents: Mapping[str, Row], mechanisms: Mapping[str, Mechanism]) -> dict[str, Any]:
    return {
        "latents": {name: list(map(ratio_text, row)) for name, row in latents.items()},
        "mechanisms": {
            name: _written_once(own) if len(own.rows) > _LONG else _written(own, list)
            for name, own in mechanisms.items()
        },
    }


def _written(mechanism: Mechanism, copied: Callable[[list[str]], list[str]]) -> dict[str, Any]:
    text = {id(row): list(map(ratio_text, row)) for row in mechanism.distinct_rows}
    return {
        "inputs": list(mechanism.inputs),
        "rows": [{"when": list(s), "p": copied(text[id(r)])} for s, r in mechanism.rows.items()],
        "otherwise": copied(text[id(mechanism.otherwise or mechanism.distinct_rows[0])]),
    }


@remembered
def _written_once(mechanism: Mechanism) -> dict[str, Any]:
    """All the models that have a long mechanism share its JSON, and its equal rows share theirs."""
    return _written(mechanism, lambda row: row)


def validate(
    values: Mapping[str, Sequence[str | int]],
    latents: Mapping[str, Row],
    mechanisms: Mapping[str, Mechanism],
) -> None:
    """Raise `InputError` unless each row is a distribution and each setting has one."""
    for name, row in latents.items():
        _validate_rows(Mechanism(otherwise=row), len(row), f"the latent {name}")
    allowed = {name: set(own) for name, own in values.items()}
    for name, mechanism in mechanisms.items():
        place, inputs, rows = f"the mechanism of {name}", mechanism.inputs, mechanism.rows
        if len(set(inputs)) < len(inputs):
            raise InputError(f"{place} lists an input twice")
        if unknown := [other for other in inputs if other not in allowed]:
            raise InputError(f"{place} reads {unknown[0]}, which the model does not have")
        if set(map(len, rows)) - {len(inputs)}:
            raise InputError(f"a row of {place} does not give each input one value")
        for other, listed in zip(inputs, mechanism.listed_values, strict=False):
            if strange := listed - allowed[other]:
                raise InputError(
                    f"{place} has {other}={min(map(repr, strange))}, no value of {other}"
                )
        _validate_rows(mechanism, len(values[name]), place)
        if mechanism.otherwise is None and len(rows) < prod(len(allowed[i]) for i in inputs):
            raise InputError(f'{place} leaves out some settings and has no "otherwise"')


def _validate_rows(mechanism: Mechanism, size: int, place: str) -> None:
    if wrong := set(map(len, mechanism.distinct_rows)) - {size}:
        raise InputError(f"{place} has a row of {min(wrong)} probabilities, for {size} values")
    if (row := mechanism.improper_row) is not None:
        raise InputError(f"{place} has [{listing(map(ratio_text, row))}], which is no distribution")
