"""Each kind of result as text, as a notebook's HTML and as a page. Views load on first use."""

from importlib import import_module

from posverify.report.blocks import Blocks
from posverify.tasks.result import Result

#: A view is a function with the name of its call, in a module of that name or else in one of these.
_HOMES = dict.fromkeys(["identify", "derivation", "decompose"], "derivations")
_HOMES |= dict.fromkeys(["compare", "approaches", "audit", "counterexample"], "conditions")


def blocks(result: Result) -> Blocks:
    home = import_module(f"{__package__}.{_HOMES.get(result.view, result.view)}")
    yield from getattr(home, result.view)(result)


def text(result: Result) -> str:
    from posverify.report.text import render

    return render(blocks(result))


def html(result: Result) -> str:
    from posverify.report.html import fragment

    return fragment(blocks(result), result.status)


def page(result: Result, min_people: int) -> str:
    from posverify.report import check_page, html, pairs
    from posverify.tasks.check_result import Check
    from posverify.tasks.counterexample import Counterexample

    if isinstance(result, Check):
        return check_page.page(result, min_people)
    if isinstance(result, Counterexample) and result.certificate:
        return pairs.page(result, result.certificate)
    return html.document(f"posverify {result.view}", result.status, html.draw(blocks(result), "h2"))
