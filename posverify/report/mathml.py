"""Formulas and conditions as MathML, which browsers set with no script.

The tokens are those of `to_math`, so brackets fall where they do in the terminal. Browsers do not
break a `math` element across lines, so each stretch between two possible breaks is its own.
"""

import re
from dataclasses import dataclass, field

from posverify.language.printing import to_math
from posverify.language.terms import Node
from posverify.report.markup import Markup, joined, tag

#: Longer formulas are shown as text, and those past the second limit are cut short.
_LONGEST, _LONGEST_TEXT = 3_000, 20_000
_WIDEST_FRACTION = 64
_WIDEST_UNBROKEN = 44
_WIDEST_INDEX = 40

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(
    rf"""Σ_\{{(?P<index>(?:{_QUOTED}|[^"}}])*)\}}\ \[
    | (?P<opening>(?:P|do|adj)?\()
    | (?P<closing>[)\]])
    | (?P<number>-?\d+(?:[./]\d+)?(?:e-?\d+)?(?!\w))
    | (?P<word>(?:{_QUOTED}|[\w$]+)'*)
    | (?P<sign>\S)""",
    re.VERBOSE | re.DOTALL,
)
_BREAKS_AFTER = set(",;:·∧∨⇒+−/|")
_SPACES = {",": (0, 0.2), ";": (0, 0.35), ":": (0.1, 0.4), "=": (0.12, 0.12)}
_SPACES |= dict.fromkeys("∀∃¬()[]", (0, 0)) | dict.fromkeys("∧∨⇒", (0.4, 0.4))
_BREAK = Markup("<wbr>")


@dataclass
class _Item:
    """A token, or a bracket with all that it holds."""

    parts: list[Markup]
    #: Its length as text.
    width: int
    #: The sign that it is, or "(" for plain brackets.
    sign: str = ""


@dataclass
class _Bracket:
    opening: _Item
    items: list[_Item] = field(default_factory=list)


def mathml(node: Node) -> Markup:
    text = to_math(node)
    if len(text) > _LONGEST:
        cut = " … (--json prints it all)" if len(text) > _LONGEST_TEXT else ""
        return tag("code", text[:_LONGEST_TEXT], cut)
    stretches = joined(*_set(text)).split(_BREAK)
    drawn = (tag("math", Markup(s), displaystyle="true") for s in stretches if s)
    return tag("span", Markup(_BREAK.join(drawn)), class_="math", role="math", aria_label=text)


def _set(text: str) -> list[Markup]:
    stack = [_Bracket(_Item([], 0))]
    for token in _TOKEN.finditer(text):
        word = token[0]
        if token["index"]:
            stack.append(_Bracket(_Item([_sum(token["index"]), _sign("[")], 8)))
        elif token["opening"]:
            name = [tag("mi", word[:-1])] if word[:-1] else []
            stack.append(_Bracket(_Item([*name, _sign("(")], len(word), word)))
        elif token["closing"]:
            bracket = stack.pop()
            whole = [bracket.opening, *_with_fractions(bracket.items), _Item([_sign(word)], 1)]
            parts = [part for item in whole for part in item.parts]
            if (width := sum(item.width for item in whole)) <= _WIDEST_UNBROKEN:
                parts = [part for part in parts if part != _BREAK]
            stack[-1].items.append(_Item(parts, width, bracket.opening.sign))
        elif token["sign"]:
            parts = [_sign(word), _BREAK] if word in _BREAKS_AFTER else [_sign(word)]
            stack[-1].items.append(_Item(parts, 2, word))
        else:
            drawn = tag("mn", word.replace("-", "−")) if token["number"] else _word(word)
            stack[-1].items.append(_Item([drawn], len(word)))
    return [part for item in _with_fractions(stack[0].items) for part in item.parts]


def _with_fractions(items: list[_Item]) -> list[_Item]:
    """Stack each quotient that fits on a line. Its operands are single items."""
    done: list[_Item] = []
    for item in items:
        done.append(item)
        if len(done) > 2 and done[-2].sign == "/":
            width = max(done[-3].width, item.width)
            if width <= _WIDEST_FRACTION:
                done[-3:] = [_Item([tag("mfrac", _row(done[-3]), _row(item))], width)]
    return done


def _row(item: _Item) -> Markup:
    parts = item.parts[1:-1] if item.sign == "(" else item.parts
    return tag("mrow", *(part for part in parts if part != _BREAK))


def _sum(index: str) -> Markup:
    lines: list[list[Markup]] = [[]]
    names = [token["word"] for token in _TOKEN.finditer(index) if token["word"]]
    width = 0
    for name in names:
        if lines[-1]:
            lines[-1].append(_sign(","))
        if width and width + len(name) > _WIDEST_INDEX:
            lines.append([])
            width = 0
        lines[-1].append(_word(name))
        width += len(name) + 2
    below = tag("mtable", *(tag("mtr", tag("mtd", *line)) for line in lines))
    return tag(
        "munder",
        tag("mo", "∑", lspace="0", rspace="0.1em", largeop="false", mathsize="1.5em"),
        below,
    )


def _word(word: str) -> Markup:
    if word in ("let", "in"):
        return tag("mtext", f"\u00a0{word}\u00a0")
    name = word.rstrip("'")
    primes = "′" * (len(word) - len(name))
    # Quotes stay only where the name could be taken for a part of the formula.
    drawn = tag("mi", name[1:-1] if re.fullmatch(r'"\w[\w .+-]*"', name) else name)
    return tag("mrow", drawn, _sign(primes)) if primes else drawn


def _sign(sign: str) -> Markup:
    left, right = (0, 0) if "′" in sign else _SPACES.get(sign, (0.25, 0.25))
    return tag("mo", sign, lspace=f"{left}em", rspace=f"{right}em", stretchy="false")
