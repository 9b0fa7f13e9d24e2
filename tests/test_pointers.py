"""The files and packages that the docs name exist."""

import re
from pathlib import Path

import pytest

from tests.test_layout import LAYERS, PACKAGE

DOCS = Path(__file__).resolve().parents[1] / "docs"


@pytest.mark.parametrize("page", ["architecture.md", "paper.md"])
def test_each_module_that_is_named_exists(page):
    named = re.findall(r"`([\w/]+\.py)`", (DOCS / page).read_text("utf-8"))
    assert named
    assert [n for n in named if not ((PACKAGE / n).exists() or (DOCS.parent / n).exists())] == []


def test_the_guide_lists_the_packages_in_the_order_of_their_imports():
    text = (DOCS / "architecture.md").read_text("utf-8")
    assert re.findall(r"^\| `(\w+)/` \|", text, re.M) == LAYERS
