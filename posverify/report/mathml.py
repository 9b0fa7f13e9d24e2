"""Formulas and conditions as MathML, which browsers set with no script.

Browsers do not break a `math` element across lines, so each stretch between two possible breaks
is its own.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from markupsafe import Markup

from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.printing import math_layout, to_math
from posverify.report.elements import joined, tag

#: Longer formulas are shown as text, and those past the second limit are cut short.
_LONGEST, _LONGEST_TEXT = 2_000, 20_000
#: The widest fraction, and the widest bracket with no break in it, in characters.
_WIDEST = 64
_NAMES_TO_A_LINE = 4

_BREAK = Markup("<wbr>")
_SPACES = {",": (0, 0.2), ";": (0, 0.35), ":": (0.1, 0.4), "=": (0.12, 0.12)}
_SPACES |= dict.fromkeys("∀∃¬()[]′", (0, 0)) | dict.fromkeys("∧∨⇒", (0.4, 0.4))


def mathml(root: t.Node) -> Markup:
    text = to_math(root)
    if len(text) > _LONGEST or text.startswith("let "):
        cut = " … (--json prints it all)" if len(text) > _LONGEST_TEXT else ""
        return tag("code", text[:_LONGEST_TEXT], cut)
    drawn: dict[t.Node, Markup] = {}
    for node in t.postorder(root):
        drawn[node] = _draw(node, drawn)
    stretches = (tag("math", part, displaystyle="true") for part in drawn[root].split(_BREAK))
    return tag("span", _BREAK.join(stretches), class_="math", role="math", aria_label=text)


def _draw(node: t.Node, drawn: Mapping[t.Node, Markup]) -> Markup:
    match node:
        case t.Prob(event, given, do):
            behind = [tag("mi", "do") + _within(_terms(do))] * bool(do)
            behind += [_terms(given)] * bool(given)
            rest = _sign("|") + _BREAK + _sign(",").join(behind) if behind else ""
            return tag("mi", "P") + _within(_terms(event) + rest)
        case t.Sum(symbols, body):
            return _sum(symbols) + _within(drawn[body], "[]")
        case t.Quotient() if all(_is_narrow(drawn[part]) for part in node.children):
            return tag("mfrac", *(tag("mrow", _unbroken(drawn[part])) for part in node.children))
        case t.Adj(terms, symbols):
            return tag("mi", "adj") + _within(_terms(terms) + _sign(";") + _terms(symbols))
        case t.Binder(symbols, body):
            sign = _sign("∀" if isinstance(node, t.Forall) else "∃")
            return joined(sign, _terms(symbols), _sign(":"), _BREAK, drawn[body])
        case t.Constant() | t.Truth() | Bracket():
            return tag("mtext", to_math(node))
    # The rest are operators, whose signs and brackets are those of the terminal.
    parts = []
    for before, piece in pairwise(["", *math_layout(node)]):
        if not isinstance(piece, str):
            parts.append(_within(drawn[piece]) if before == "(" else drawn[piece])
        elif piece not in "()":
            word, *threshold = piece.split()
            parts += [_sign(word), tag("mn", *threshold) if threshold else _BREAK * (word != "¬")]
    return joined(*parts)


def _terms(terms: Iterable[t.Term]) -> Markup:
    return (_sign(",") + _BREAK).join(map(_term, terms))


def _term(term: t.Term) -> Markup:
    if isinstance(term, t.Fixed):
        return tag("mi", term.name) + _sign("=") + tag("mtext", term.value)
    if isinstance(term, t.Symbol):
        return tag("mi", term.name) + _sign("′") * term.primes
    return tag("mtext", str(term))  # A rule, a draw or a range.


def _sum(symbols: Sequence[t.Symbol]) -> Markup:
    lines = (symbols[n : n + _NAMES_TO_A_LINE] for n in range(0, len(symbols), _NAMES_TO_A_LINE))
    below = tag("mtable", *(tag("mtr", tag("mtd", _unbroken(_terms(line)))) for line in lines))
    sigma = tag("mo", "∑", lspace="0", rspace="0.1em", largeop="false", mathsize="1.5em")
    return tag("munder", sigma, below)


def _within(content: Markup, brackets: str = "()") -> Markup:
    inside = _unbroken(content) if _is_narrow(content) else content
    return _sign(brackets[0]) + inside + _sign(brackets[1])


def _is_narrow(content: Markup) -> bool:
    return len(content.striptags()) <= _WIDEST


def _unbroken(content: Markup) -> Markup:
    return content.replace(_BREAK, "")


def _sign(sign: str) -> Markup:
    left, right = _SPACES.get(sign, (0.25, 0.25))
    return tag("mo", sign, lspace=f"{left}em", rspace=f"{right}em", stretchy="false")
