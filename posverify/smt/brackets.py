"""Tests such as `[Z < 350]` in the first-order encoding.

Each value of a tested variable stands for a real number: the one that it spells, a point inside it
if it is a bin, and any other if it is a word. What is not linear is left as an unknown function, so
`unsat` is still a proof.
"""

import ast
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

from posverify.language.expressions import compute, meaning, stated
from posverify.smt.smtlib import call, compared, joined, real

_TESTS = {ast.Eq: "=", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


class Brackets:
    """Writes expressions in linear arithmetic. `scope` has the term for each name in one."""

    def __init__(self) -> None:
        self._words: dict[str, str] = {}
        self._functions: dict[str, int] = {}

    @property
    def declarations(self) -> list[str]:
        lines = [f"(declare-const {name} Real)" for name in self._words.values()]
        lines += [f"(assert {call('distinct', self._words.values())})"] * (len(self._words) > 1)
        functions = self._functions.items()
        return lines + [f"(declare-fun {f} ({' '.join(['Real'] * n)}) Real)" for f, n in functions]

    def constant(self, value: object) -> str:
        if isinstance(number := meaning(value), str):
            return self._words.setdefault(number, f"word{len(self._words)}")
        return real(number + 0)

    def truth(self, node: ast.expr, scope: Mapping[str, str]) -> str:
        match node:
            case ast.BoolOp(word, parts):
                operator = "and" if isinstance(word, ast.And) else "or"
                return joined(operator, [self.truth(part, scope) for part in parts])
            case ast.UnaryOp(ast.Not(), operand):
                return f"(not {self.truth(operand, scope)})"
            case ast.Compare(first, tests, rest):
                links = zip(tests, pairwise([first, *rest]), strict=True)
                return joined("and", [self._test(test, *sides, scope) for test, sides in links])
        return compared("!=", self.number(node, scope), "0.0")

    def _test(
        self, test: ast.cmpop, left: ast.expr, right: ast.expr, scope: Mapping[str, str]
    ) -> str:
        own = self.number(left, scope)
        if type(test) in _TESTS:
            return compared(_TESTS[type(test)], own, self.number(right, scope))
        listed = getattr(right, "elts", [right])
        among = joined("or", [f"(= {own} {self.number(part, scope)})" for part in listed])
        return among if isinstance(test, ast.In) else f"(not {among})"

    def number(self, node: ast.expr, scope: Mapping[str, str]) -> str:
        with suppress(KeyError, TypeError, ArithmeticError):
            return self.constant(compute(node, {}))
        match node:
            case ast.Name(name):
                return scope[name]
            case ast.BoolOp() | ast.Compare() | ast.UnaryOp(ast.Not()):
                return f"(ite {self.truth(node, scope)} 1.0 0.0)"
            case ast.IfExp(test, then, otherwise):
                branches = [self.number(part, scope) for part in (then, otherwise)]
                return call("ite", [self.truth(test, scope), *branches])
            case ast.UnaryOp(ast.USub(), operand):
                return f"(- {self.number(operand, scope)})"
            case ast.BinOp(left, sign, right) if _is_linear(node):
                return call(_SIGNS[type(sign)], [self.number(x, scope) for x in (left, right)])
            case ast.Call(ast.Name("abs"), [part]):
                own = self.number(part, scope)
                return f"(let ((a {own})) (ite (< a 0.0) (- a) a))"
            case ast.Call(ast.Name("min" | "max" as name), [first, *rest]):
                best, better = self.number(first, scope), "<" if name == "min" else ">"
                for other in (self.number(part, scope) for part in rest):
                    best = f"(let ((a {best}) (b {other})) (ite ({better} a b) a b))"
                return best
        parts = [x for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr)]
        parts = node.args if isinstance(node, ast.Call) else parts
        head = f"{type(getattr(node, 'op', node)).__name__}{len(parts)}"
        self._functions[head] = len(parts)
        return call(head, [self.number(part, scope) for part in parts])


def _is_linear(node: ast.BinOp) -> bool:
    left, right = (meaning(stated(side)) for side in (node.left, node.right))
    scales = [number is not None and not isinstance(number, str) for number in (left, right)]
    if isinstance(node.op, ast.Div):
        return scales[1] and right != 0
    return any(scales) if isinstance(node.op, ast.Mult) else type(node.op) in _SIGNS
