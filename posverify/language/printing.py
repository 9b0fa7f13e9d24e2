"""Formulas and conditions as text that parses back, as mathematics, and as LaTeX."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from posverify import limits
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.numbers import number_text
from posverify.language.parser import parse_either

Piece = str | t.Node

_KEYWORD = re.compile("adj|and|do|exists|false|forall|implies|in|let|not|or|true")


@lru_cache(maxsize=2**16)
def quote_name(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.A) and not _KEYWORD.fullmatch(name)
    return name if plain else _quoted(name)


def quote_value(value: str) -> str:
    return value if re.fullmatch(r"-?\d+(\.\d+)?", value, re.A) else quote_name(value)


def stated_text(name: str, value: str) -> str:
    """An entry of a cell, for a sentence. It may be a rule or a range."""
    if value.startswith("where ") and name in value:
        return value.removeprefix("where ")
    return quote_name(name) + (" " if value.startswith((":= ", "~ {")) else "=") + value


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


_LATEX_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def _latex_word(word: str) -> str:
    if re.fullmatch(r"[A-Za-z]|-?\d+(\.\d+)?", word, re.A):
        return word
    if indexed := re.fullmatch(r"([A-Za-z])(\d+)", word, re.A):
        return f"{indexed[1]}_{{{indexed[2]}}}"
    return rf"\text{{{word.translate(_LATEX_ESCAPES)}}}"


@dataclass(frozen=True)
class _Style:
    name: Callable[[str], str]
    value: Callable[[str], str]
    #: How each sign of the text syntax is spelled, where it differs.
    signs: Mapping[str, str]
    end_of_sum: str
    #: Past this many characters, repeated subterms get names.
    longest: int = 2_000

    def __getitem__(self, sign: str) -> str:
        return self.signs.get(sign, sign)

    def terms(self, terms: Iterable[t.Term]) -> str:
        return ", ".join(
            [
                self.name(term.name) + "'" * term.primes
                if type(term) is t.Symbol
                else f"{self.name(term.name)}={self.value(term.value)}"
                if type(term) is t.Fixed
                else self.verbatim(str(term))
                for term in terms
            ]
        )

    def verbatim(self, text: str) -> str:
        """A rule or a test, which is written the same way in every style."""
        return _latex_word(text) if self is _LATEX else text


#: Each sign of the text syntax that is spelled otherwise in mathematics or in LaTeX.
_SIGNS = {
    "Sum[": ("Σ_{", r"\sum_{"),
    "](": ("} [", "} "),
    " * ": (" · ", r"\, "),
    " - ": (" − ", " - "),
    " | ": (" | ", r" \mid "),
    "(": ("(", r"\left("),
    ")": (")", r"\right)"),
    "do(": ("do(", r"\mathrm{do}("),
    "adj(": ("adj(", r"\mathrm{adj}("),
    "forall ": ("∀", r"\forall "),
    "exists ": ("∃", r"\exists "),
    ": ": (": ", r"\colon "),
    "not ": ("¬", r"\lnot "),
    " and ": (" ∧ ", r" \land "),
    " or ": (" ∨ ", r" \lor "),
    " implies ": (" ⇒ ", r" \Rightarrow "),
    "!=": ("≠", r"\neq"),
    ">=": ("≥", r"\geq"),
    "<=": ("≤", r"\leq"),
    "true": ("true", r"\top"),
    "false": ("false", r"\bot"),
    "let ": ("let ", r"\text{let } "),
    "; ": (";\n", r";\; "),
    " in ": ("\nin ", r" \text{ in } "),
    "$": ("$", r"\$"),
}
_TEXT = _Style(quote_name, quote_value, {}, ")", limits.UNSHARED_TEXT_LENGTH)
_MATH = _Style(quote_name, quote_value, {s: math for s, (math, _) in _SIGNS.items()}, "]")
_LATEX = _Style(_latex_word, _latex_word, {s: latex for s, (_, latex) in _SIGNS.items()}, "")


def to_text(node: t.Node) -> str:
    return _print(node, _TEXT)


def to_math(node: t.Node | str) -> str:
    """A formula or a condition in mathematical signs, as the terminal shows it.

    Args:
        node: A formula or a condition, or the text of either.

    >>> to_math("forall Z: P(Z) = 0 or P(X, Z) > 0")
    '∀Z: P(Z) = 0 ∨ P(X, Z) > 0'
    """
    return _print(parse_either(node), _MATH)


def to_latex(node: t.Node | str) -> str:
    r"""A formula or a condition as LaTeX, for use in math mode. Names and values are escaped.

    Args:
        node: A formula or a condition, or the text of either.

    >>> print(to_latex("Sum[Z](P(Y | X, Z) * P(Z))"))
    \sum_{Z} P(Y \mid X, Z)\, P(Z)
    """
    return _print(parse_either(node), _LATEX)


def math_layout(node: t.Node) -> list[Piece]:
    """One node in mathematical signs: text, and its children in their places."""
    return _layout(node, _MATH)


def terms_text(terms: Iterable[t.Term]) -> str:
    """`X=1, Z`, as it stands inside `P(...)`."""
    return _TEXT.terms(terms)


def _print(root: t.Node, style: _Style) -> str:
    layouts: dict[t.Node, list[Piece]] = {}
    lengths: dict[t.Node, int] = {}
    for node in t.postorder(root):
        layouts[node] = layout = _layout(node, style)
        lengths[node] = sum([len(p) if isinstance(p, str) else lengths[p] for p in layout])
    stack: list[Piece] = [root]
    if lengths[root] > style.longest:
        stack = _name_repeats(root, layouts, lengths, style)[::-1]
    out = []
    while stack:
        piece = stack.pop()
        if isinstance(piece, str):
            out.append(piece)
        else:
            stack += layouts[piece][::-1]
    return "".join(out)


def _name_repeats(
    root: t.Node, layouts: dict[t.Node, list[Piece]], lengths: dict[t.Node, int], style: _Style
) -> list[Piece]:
    """Give each long repeated subterm a label, and return the whole `let ... in ...`."""
    uses = Counter(child for node in layouts for child in node.children)
    repeated = [node for node in layouts if uses[node] > 1 and lengths[node] > 60]
    pieces: list[Piece] = []
    for number, node in enumerate(repeated, 1):
        label = f"{style['$']}{number}"
        pieces += [style["; " if pieces else "let "], label, " = ", *layouts[node]]
        layouts[node] = [label]
    return [*pieces, style[" in "], root] if pieces else [root]


_SUMS = (t.Add, t.Difference)
_ARITHMETIC = (*_SUMS, t.Product, t.Quotient)
_OPEN_ENDED = (t.Forall, t.Exists, t.Implies)


def _layout(node: t.Node, style: _Style) -> list[Piece]:
    def wrap(child: t.Node, *kinds: type) -> list[Piece]:
        return [style["("], child, style[")"]] if isinstance(child, kinds) else [child]

    def joined(children: Sequence[t.Node], sign: str, *kinds: type) -> list[Piece]:
        return [piece for child in children for piece in (style[sign], *wrap(child, *kinds))][1:]

    latex = style is _LATEX
    match node:
        case t.Prob(event, given, do):
            behind = [f"{style['do(']}{style.terms(do)})"] if do else []
            behind += [style.terms(given)] if given else []
            return [f"P({style.terms(event)}{style[' | '] if behind else ''}{', '.join(behind)})"]
        case t.Sum(symbols, body):
            opening = style["Sum["] + style.terms(symbols) + style["]("]
            inside = wrap(body, *_SUMS) if latex else [body]
            return [opening, *inside, style.end_of_sum]
        case t.Product(factors) if latex:
            first = joined(factors[:-1], " * ", *_SUMS, t.Product, t.Sum)
            return [*first, style[" * "], *wrap(factors[-1], *_SUMS, t.Product)]
        case t.Product(factors):
            return joined(factors, " * ", *_ARITHMETIC)
        case t.Quotient(top, bottom) if latex:
            return [r"\frac{", top, "}{", bottom, "}"]
        case t.Quotient():
            return joined(node.children, " / ", *_ARITHMETIC)
        case t.Add() | t.Difference():
            return joined(node.children, " + " if isinstance(node, t.Add) else " - ", *_SUMS)
        case t.Constant(value) | t.Truth(value):
            return [style[str(value).lower()]]
        case Bracket(template) if re.fullmatch(r"0\.\d+", template):
            return [template]
        case Bracket():
            return [f"[{style.verbatim(str(node.expression))}]"]
        case t.Comparison(Bracket() as test, ">", 0) if test.free:
            return [test]
        case t.Not(t.Comparison(Bracket() as test, ">", 0)) if test.free:
            return [style["not "], test]
        case t.Comparison(formula, operator, number):
            return [formula, f" {style[operator]} {number_text(number)}"]
        case t.Adj(terms, symbols):
            return [f"{style['adj(']}{style.terms(terms)}; {style.terms(symbols)})"]
        case t.Not(inner):
            return [style["not "], *wrap(inner, *_OPEN_ENDED, t.Junction, t.Comparison)]
        case t.Junction(parts):
            sign = " and " if isinstance(node, t.And) else " or "
            return joined(parts, sign, *_OPEN_ENDED, t.Junction)
        case t.Implies():
            return joined(node.children, " implies ", *_OPEN_ENDED)
        case t.Binder(symbols, scope):
            word = style["forall " if isinstance(node, t.Forall) else "exists "]
            return [word + style.terms(symbols) + style[": "], scope]
    raise TypeError(f"cannot print a {type(node).__name__}")
