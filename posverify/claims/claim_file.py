"""Claim files: TOML with named graphs, formulas, conditions, derivations and models, and claims."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from posverify import limits
from posverify.claims.claim import Claim, require_keys
from posverify.claims.derived import derive
from posverify.claims.kinds import kind_named
from posverify.errors import InputError, listing, nearest
from posverify.language import terms as t
from posverify.language.parser import parse_condition, parse_formula
from posverify.models.fields import field_of

FORMAT = 1
_SECTIONS = ("graphs", "formulas", "conditions", "derivations", "models")
_COMMON_KEYS = ("name", "about", "kind", "expect")
_CONDITION_KEYS = ("first", "second", "premise", "conclusion", "condition", "given", "then")
#: A quoted name or value, which holds no labels, or else a label.
_LABEL = re.compile(r'"(?:[^"\\]|\\.)*+"|\$(\w+)', re.S)


@dataclass(frozen=True)
class Entry:
    name: str
    about: str
    claim: Claim
    expected: str


def paper_files() -> list[Path]:
    """The paper's claim files: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    home = package if (package / "encodings").is_dir() else package.parent
    return sorted(p for p in home.glob("encodings/*.toml") if p.name != "conditions.toml")


@contextmanager
def inside(place: str) -> Iterator[None]:
    """Say where an error of the input arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_claims(text: str) -> list[Entry]:
    """Each claim, with every name in it replaced by what that stands for."""
    try:
        data = tomllib.loads(text, parse_float=lambda number: number.replace("_", ""))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {error}") from None
    require_keys(data, ("format", *_SECTIONS, "claims"), "the file")
    if data.get("format", FORMAT) != FORMAT:
        raise InputError(f"it has format {data['format']!r}; only {FORMAT} is known")
    names, entries = _Names(data), dict[str, Entry]()
    for number, stated in enumerate(field_of(data, "claims", list, "the file"), 1):
        name = field_of(stated, "name", str, f"claim {number}")
        if name in entries:
            raise InputError(f"two claims are called {name!r}")
        with inside(f"claim {name!r}"):
            kind = kind_named(field_of(stated, "kind", str, "it", "compare"))
            require_keys(stated, _COMMON_KEYS + kind.keys(), "it")
            expected = kind.expectation(field_of(stated, "expect", object, "it"))
            claim = kind.from_dict(names.spelled_out(stated), "it")
            entries[name] = Entry(name, field_of(stated, "about", str, "it", ""), claim, expected)
    if not entries:
        raise InputError("it has no claims")
    return list(entries.values())


class _Names:
    def __init__(self, data: dict[str, Any]) -> None:
        self.sections = {key: field_of(data, key, dict, "the file", {}) for key in _SECTIONS}
        if both := sorted(self.sections["formulas"].keys() & self.sections["conditions"].keys()):
            raise InputError(f"{both[0]} names both a formula and a condition")
        self._nodes: dict[str, t.Node] = {}
        self._open: list[str] = []

    def spelled_out(self, table: dict[str, Any]) -> dict[str, Any]:
        return {key: self._field(key, value) for key, value in table.items()}

    def _field(self, key: str, value: Any) -> Any:
        if key in _CONDITION_KEYS or key == "formula":
            return str(self._node(value, key == "formula"))
        if key == "graph" and isinstance(value, str):
            return self.sections["graphs"].get(value, value)
        if key == "models" and isinstance(value, list):
            return [self._field("model", model) for model in value]
        if key not in ("model", "derivation"):
            return value
        table = self._lookup(value, key) if isinstance(value, str) else value
        if isinstance(table, dict) and key == "model":
            require_keys(table, ("equations", "latents", "domains", "mechanisms"), "the model")
        elif isinstance(table, dict) and "graph" in table:
            return table | {"graph": self._field("graph", table["graph"])}
        return table

    def _lookup(self, name: str, what: str) -> Any:
        if name not in (section := self.sections[f"{what}s"]):
            close = nearest(name, section)
            hint = f"Did you mean {close}?" if close else f"It has {listing(section) or 'none'}."
            raise InputError(f"the file has no {what} called {name}. {hint}")
        return section[name]

    def _node(self, source: object, is_formula: bool) -> t.Node:
        if isinstance(source, dict):
            return derive(self.spelled_out(source))[0 if is_formula else 1]
        text = source if isinstance(source, str) else ""
        known = self.sections["formulas"] | self.sections["conditions"]
        # Labels that the file does not name may be the text's own, bound by `let`.
        labels = {f"${name}": self._named(name) for name in _LABEL.findall(text) if name in known}
        return (parse_formula if is_formula else parse_condition)(source, labels=labels)

    def _named(self, name: str) -> t.Node:
        if name not in self._nodes:
            if name in self._open:
                raise InputError(f"${name} is defined in terms of itself")
            if len(self._open) == limits.CLAIM_NESTING:
                raise InputError(
                    f"names refer to names past the limit of {limits.CLAIM_NESTING} deep"
                )
            is_formula = name in self.sections["formulas"]
            self._open.append(name)
            with inside(f"${name}") if len(self._open) < 4 else nullcontext():
                source = self.sections["formulas" if is_formula else "conditions"][name]
                self._nodes[name] = self._node(source, is_formula)
            self._open.pop()
        return self._nodes[name]
