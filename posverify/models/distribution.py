"""A joint distribution, held as its positive cells."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from posverify.elimination import summed_to
from posverify.errors import InputError
from posverify.language.numbers import parse_number, ratio_text
from posverify.language.query import Domains, as_domains, require_value
from posverify.models.fields import field_of


@dataclass(frozen=True)
class Distribution:
    domains: Domains
    #: The probability of each possible cell. A cell lists its values in the order of `domains`.
    cells: Mapping[tuple[str, ...], Fraction]

    def marginal(self, variables: tuple[str, ...]) -> dict[tuple[str, ...], Fraction]:
        return summed_to((tuple(self.domains), self.cells), variables)

    def to_dict(self) -> dict[str, Any]:
        return {
            "domains": {name: list(values) for name, values in self.domains.items()},
            "cells": [
                {"at": dict(zip(self.domains, cell, strict=True)), "p": ratio_text(p)}
                for cell, p in sorted(self.cells.items())
            ],
        }

    @classmethod
    def from_dict(cls, data: object, place: str = "the distribution") -> Self:
        domains = as_domains(field_of(data, "domains", dict, place))
        cells = {}
        for number, entry in enumerate(field_of(data, "cells", list, place), 1):
            where = f"{place}, cell {number}"
            at = field_of(entry, "at", dict, where)
            if at.keys() != domains.keys():
                raise InputError(f"{where} must give each variable one value")
            for name, value in at.items():
                require_value(name, value, domains)
            cell = tuple(at[name] for name in domains)
            p = parse_number(field_of(entry, "p", object, where), where)
            if p <= 0 or cell in cells:
                raise InputError(f"{where} is {'repeated' if p > 0 else 'not positive'}")
            cells[cell] = p
        if sum(cells.values()) != 1:
            raise InputError(f"the cells of {place} do not sum to 1")
        return cls(domains, cells)
