"""From a solver's answer to a readable model of the encoded variables."""

from collections.abc import Mapping
from fractions import Fraction

from posverify.deadline import Deadline
from posverify.models.distribution import Distribution
from posverify.models.inference import weigh
from posverify.models.mechanism import Mechanism, Row, Setting, uniform
from posverify.models.model import Model
from posverify.smt.relations import Relations

#: A witness over the encoded variables alone.
Candidate = Distribution | Model
#: The rows of each variable and latent, by the setting of its inputs.
Tables = dict[str, dict[Setting, Row]]


def even_tables(relations: Relations, true: set[int]) -> Tables:
    """Equal weights on the entries that a solver made possible."""
    latents = relations.values.keys() - relations.entries.keys()
    tables: Tables = {name: {(): uniform(len(relations.values[name]))} for name in sorted(latents)}
    rows: dict[tuple[bool, ...], Row] = {}
    for name, table in relations.entries.items():
        tables[name] = {}
        for setting, entries in table.items():
            chosen = tuple([entry in true for entry in entries.values()])
            if chosen not in rows:
                rows[chosen] = tuple(Fraction(flag, sum(chosen)) for flag in chosen)
            tables[name][setting] = rows[chosen]
    return tables


def tidy_model(relations: Relations, tables: Tables, deadline: Deadline) -> Model:
    """The model of these tables, less the rows never reached and the inputs that never matter."""
    projection, values = relations.projection, relations.values
    full = {name: Mechanism(projection.inputs.get(name, ()), rows) for name, rows in tables.items()}
    mechanisms = {}
    for name in projection.nodes:
        inputs, rows = full[name].inputs, full[name].rows
        if len(set(rows.values())) > 1:
            earlier = projection.ancestors([name])
            steps = {step: full[step] for step in projection.latents_of(earlier) + earlier[:-1]}
            reached, _ = weigh(steps, values, inputs, {}, deadline)
            rows = {setting: row for setting, row in rows.items() if setting in reached}
        mechanisms[name] = Mechanism(inputs, rows).without_idle_inputs()
    latents = {}
    for latent in projection.latents_of(projection.nodes):
        readers = [name for name, mechanism in mechanisms.items() if latent in mechanism.inputs]
        if len(readers) > 1:
            read = {name: mechanisms[name] for name in readers}
            latents[latent], merged = _with_fewer_values(latent, tables[latent][()], read)
            mechanisms |= merged
        elif readers:
            mechanisms[readers[0]] = _averaged(mechanisms[readers[0]], latent, tables[latent][()])
    domains = {name: tuple(map(str, values[name])) for name in projection.nodes}
    return Model(domains, latents, {n: m.abridged() for n, m in mechanisms.items()})


def _with_fewer_values(
    latent: str, chances: Row, readers: Mapping[str, Mechanism]
) -> tuple[Row, dict[str, Mechanism]]:
    """Merge values of a latent on whose reached rows no reader tells them apart."""
    places = {name: mechanism.inputs.index(latent) for name, mechanism in readers.items()}
    effects: list[dict[tuple[str, Setting], Row]] = [{} for _ in chances]
    for name, place in places.items():
        for s, row in readers[name].rows.items():
            effects[int(s[place])][name, s[:place] + s[place + 1 :]] = row
    kept: list[dict[tuple[str, Setting], Row]] = []
    totals: dict[int, Fraction] = {}
    for effect, chance in zip(effects, chances, strict=True):
        fits = (all(other.get(key, row) == row for key, row in effect.items()) for other in kept)
        value = next((value for value, fit in enumerate(fits) if fit), len(kept))
        kept[value : value + 1] = [effect | (kept[value] if value < len(kept) else {})]
        totals[value] = totals.get(value, 0) + chance
    rows: Tables = {name: {} for name in readers}
    for value, effect in enumerate(kept):
        for (name, rest), row in effect.items():
            rows[name][(*rest[: places[name]], value, *rest[places[name] :])] = row
    return tuple(totals.values()), {n: Mechanism(m.inputs, rows[n]) for n, m in readers.items()}


def _averaged(mechanism: Mechanism, latent: str, chances: Row) -> Mechanism:
    """A latent that feeds one variable is only that variable's own noise."""
    place = mechanism.inputs.index(latent)
    rows: dict[Setting, Row] = {}
    for setting, row in mechanism.rows.items():
        rest, chance = setting[:place] + setting[place + 1 :], chances[int(setting[place])]
        before = rows.get(rest, (Fraction(0),) * len(row))
        rows[rest] = tuple(old + chance * p for old, p in zip(before, row, strict=True))
    return Mechanism(tuple(i for i in mechanism.inputs if i != latent), rows).without_idle_inputs()
