"""Each kind of result as text, as a notebook's HTML and as a page. Views load on first use."""

from importlib import import_module

from posverify.report.blocks import Block
from posverify.tasks.result import Result


def blocks(result: Result) -> list[Block]:
    return list(import_module(f"{__package__}.{result.view}").view(result))


def text(result: Result) -> str:
    from posverify.report.text import render

    return render(blocks(result))


def html(result: Result) -> str:
    from posverify.report.html import render

    return render(blocks(result))


def page(result: Result, min_people: int) -> str:
    from posverify.report import check_page, counterexample_page, html
    from posverify.report.page import document
    from posverify.tasks.check_result import Check
    from posverify.tasks.counterexample import Counterexample

    if isinstance(result, Check):
        return check_page.page(result, min_people)
    if isinstance(result, Counterexample) and result.certificate:
        return counterexample_page.page(result, result.certificate)
    return document(f"posverify {result.view}", html.draw(blocks(result), "h2"))
