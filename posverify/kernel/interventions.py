"""Rules, random assignments, natural values and ranges. In a cell, a value that is not in its
domain is one of `:= 1 if Z == 0 else X`, `~ {0: 0.7, 1: 0.3}`, `:= M[X=0]` and `where Z >= 40`.
"""

import ast
import operator as op
import re
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import Any

from . import METER, Json, require
from .language import Graph

_NAMES = "Add Sub Mult Mod FloorDiv USub Not BitXor BitAnd BitOr Eq NotEq Lt LtE Gt GtE"
_CALLS = "add sub mul mod floordiv neg not_ xor and_ or_ eq ne lt le gt ge"
_SIGNS = {n: getattr(op, call) for n, call in zip(_NAMES.split(), _CALLS.split(), strict=True)}
_SIGNS |= {"In": lambda a, b: a in b, "NotIn": lambda a, b: a not in b, "And": all, "Or": any}
_SIGNS |= {"Div": Fraction, "min": min, "max": max, "abs": abs}
_NUMBER, _WORD = r"-?\d+(?:\.\d+)?", r'"(?:[^"\\]|\\.)*"|[^\s,:={}\[\]]+'


def meaning(value: Any) -> Any:
    """The number that a value spells. A bin is closed on the left, and stands for that end."""
    if found := re.fullmatch(rf"({_NUMBER})(?:\+|-<{_NUMBER})?|<({_NUMBER})", str(value)):
        number = Fraction(found[1]) if found[1] else Fraction(found[2]) - Fraction(1, 10**99)
        return int(number) if number.denominator == 1 else number
    return {"True": 1, "False": 0}.get(str(value), value)


def compute(node: Any, scope: Json) -> Any:
    """The value of an expression, which is never executed."""
    if isinstance(node, ast.IfExp):
        return compute(node.body if compute(node.test, scope) else node.orelse, scope)
    if isinstance(node, ast.Name | ast.Constant):
        return meaning(scope[node.id] if isinstance(node, ast.Name) else node.value)
    parts = (compute(x, scope) for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr))
    if isinstance(node, ast.Call):
        return _SIGNS[ast.unparse(node.func)](*(compute(x, scope) for x in node.args))
    if isinstance(node, ast.Compare):
        sides = zip(node.ops, pairwise(parts), strict=True)
        return all(_SIGNS[type(sign).__name__](*both) for sign, both in sides)
    if isinstance(node, ast.BinOp | ast.UnaryOp):
        return _SIGNS[type(node.op).__name__](*parts)
    return _SIGNS[type(node.op).__name__](parts) if isinstance(node, ast.BoolOp) else list(parts)


def tabulated(text: str, domains: Json) -> tuple[list[str], dict[Any, Any]]:
    """What an expression reads, and its value at each setting of that."""
    quoted = re.findall("`((?:[^`]|``)+)`", text)
    names = {f"_{n}": name.replace("``", "`") for n, name in enumerate(dict.fromkeys(quoted))}
    for short, name in names.items():
        text = text.replace(f"`{name.replace('`', '``')}`", short)
    tree = ast.parse(text, mode="eval").body
    words = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    read = sorted(word for word in words if names.get(word, word) in domains)
    rows = {}
    for row in product(*(domains[names.get(word, word)] for word in read)):
        METER.get()(len(text))
        rows[row] = compute(tree, dict(zip(read, row, strict=True)))
    return [names.get(word, word) for word in read], rows


def is_counterfactual(cell: Json, domains: Json) -> bool:
    events = cell["outcome"] | cell["given"]
    strange = any(v not in domains[n] for part in (cell["do"], events) for n, v in part.items())
    return strange or not cell["do"].keys().isdisjoint([*events, cell.get("mean")])


def replaced(model: Any, cell: Json) -> Fraction | None:
    """A cell's value, in the model with mechanisms replaced and a copy of each for each world."""
    domains: Json = {}
    mechanisms: Json = {}

    def node(values: Any, inputs: Any, rows: Any, otherwise: Any = None) -> str:
        own = {"inputs": inputs, "rows": rows, "otherwise": otherwise or rows[0]["p"]}
        name = f"{max(model.latents, key=len, default='')}_{len(domains)}"
        domains[name], mechanisms[name] = values, own
        return name

    def table(values: Any, text: str, read: Any) -> str:
        reads, rows = tabulated(text, model.domains)
        chances = {row: [str(int(meaning(v) == x)) for v in values] for row, x in rows.items()}
        return node(values, [*map(read, reads)], [{"when": w, "p": p} for w, p in chances.items()])

    copies: dict[Any, str] = {}

    def natural(name: str, world: Any) -> str:
        own = model.stated[name]
        inputs = [x if x in model.latents else actual(x, world) for x in own["inputs"]]
        if (name, *inputs) not in copies:
            rows = [own["otherwise"], *(row["p"] for row in own["rows"])]
            once = all(key[0] != name for key in copies) or all("1" in row for row in rows)
            require(once, f"{name} runs in two worlds, and has a chance of its own")
            copies[name, *inputs] = node(model.domains[name], inputs, own["rows"], rows[0])
        return copies[name, *inputs]

    @cache
    def actual(name: str, world: Any) -> str:
        text = dict(world).get(name)
        if text is None or text in model.domains[name]:
            return natural(name, world) if text is None else drawn(name, ((text, "1"),))
        words = [re.sub(r'^"|"$|\\(.)', r"\1", word) for word in re.findall(_WORD, text[2:])]
        if text.startswith("~ "):
            return drawn(name, tuple(zip(words[::2], words[1::2], strict=True)))
        if re.match(rf":= (?:{_WORD})\[", text):
            return actual(name, tuple(zip(words[1::2], words[2::2], strict=True)))
        return table(
            model.domains[name], text[3:], lambda x: (natural if x == name else actual)(x, world)
        )

    @cache
    def drawn(name: str, chances: Any) -> str:
        return node(
            model.domains[name], [], [], [dict(chances).get(v, "0") for v in model.domains[name]]
        )

    world = tuple(cell["do"].items())
    flat: Json = {"do": {}, "outcome": {}, "given": {}}
    for part, (name, text) in [(p, item) for p in ("outcome", "given") for item in cell[p].items()]:
        if text in model.domains[name]:
            flat[part][natural(name, world)] = text
        else:
            flat[part][table(["0", "1"], text[6:], lambda x: natural(x, world))] = "1"
    flat["mean"] = cell.get("mean") and natural(cell["mean"], world)
    hidden = {u: f"u{n}" for n, u in enumerate(model.latents)}
    short = {x: '"' + re.sub(r'(["\\])', r"\\\1", x) + '"' for x in domains} | hidden
    drawing = [f"{u} [latent]" for u in hidden.values()] + [short[x] for x in domains]
    drawing += [f"{short[x]} -> {short[n]}" for n, own in mechanisms.items() for x in own["inputs"]]
    whole = {"latents": model.latents, "mechanisms": mechanisms}
    found: Fraction | None = type(model)(Graph("; ".join(drawing)), domains, whole).effect(flat)
    return found
