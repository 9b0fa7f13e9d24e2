"""A model written as Python that builds it again, in equations where it can be."""

import keyword
import re
from itertools import count
from math import prod
from typing import Any

from posverify.language.numbers import ratio_text
from posverify.models.mechanism import Row, Setting
from posverify.models.model import Model

#: Each random row gets a noise term, which multiplies the work of reading the equation back.
_MOST_SETTINGS = 20_000


class ReadableModel(Model):
    """A model that Hypothesis prints as equations."""

    def __repr__(self) -> str:
        return model_code(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        for number, line in enumerate(repr(self).splitlines()):
            if number:
                printer.break_()
            printer.text(line)


def model_code(model: Model) -> str:
    """Code for a model with the same distribution under every intervention."""
    if not _fits_equations(model):
        return Model.__repr__(model)
    latents = dict(model.latents)
    spare = (f"N{number}" for number in count(1))
    free = (name for name in spare if name not in model.domains and name not in model.latents)

    def equation(name: str) -> str:
        mechanism, noise = model.mechanisms[name], dict[Row, str]()

        def below(setting: Setting) -> str:
            if len(setting) < len(mechanism.inputs):
                other = mechanism.inputs[len(setting)]
                values = model.domains.get(other) or range(len(latents[other]))
                return _by_cases(other, [below((*setting, value)) for value in values])
            row = mechanism.row(setting)
            if 1 in row:
                return str(row.index(1))
            if row not in noise:
                noise[row] = next(free)
                latents[noise[row]] = row
            return noise[row]

        return f"        {name} = {below(())}"

    equations = [equation(name) for name in model.order if name in model.domains]
    lines = ["Model.from_equations(", '    """', *equations, '    """,']
    chances = {
        name: ratio_text(row[1]) if len(row) == 2 else list(map(ratio_text, row))
        for name, row in latents.items()
    }
    sizes = {name: len(values) for name, values in model.domains.items() if len(values) != 2}
    for option, value in (("latents", chances), ("domains", sizes)):
        if value:
            lines.append(f"    {option}={value!r},".replace("'", '"'))
    return "\n".join([*lines, ")"])


def _fits_equations(model: Model) -> bool:
    names = [*model.domains, *model.latents]
    if not all(re.fullmatch(r"[A-Za-z]\w*", n, re.A) and not keyword.iskeyword(n) for n in names):
        return False
    for name, mechanism in model.mechanisms.items():
        domain = model.domains[name]
        sizes = [len(model.domains.get(i) or model.latents[i]) for i in mechanism.inputs]
        rows = {*mechanism.rows.values(), mechanism.otherwise}
        noises = sum(1 for row in rows if row and 1 not in row)
        if domain != tuple(map(str, range(len(domain)))) or prod(sizes) > 200:
            return False
        if prod(sizes) * len(domain) ** noises > _MOST_SETTINGS:
            return False
    return True


def _by_cases(name: str, branches: list[str]) -> str:
    """An expression that is `branches[i]` where the variable is i."""
    if len(set(branches)) == 1:
        return branches[0]
    if branches == [str(value) for value in range(len(branches))]:
        return name
    if branches == ["1", "0"]:
        return f"1 - {name}"
    *earlier, last = (f"({branch})" if " if " in branch else branch for branch in branches)
    cases = [f"{b} if {name} == {value} else " for value, b in enumerate(earlier) if b != last]
    return "".join(cases) + last
