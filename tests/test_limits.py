"""The tables of docs/limits.md are those of posverify/limits.py. Running this file writes them."""

import re
from pathlib import Path

from posverify import limits

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "limits.md"
SOURCE = Path(limits.__file__).read_text("utf-8")


def tables():
    parts = re.split(r"^# (.*)\n", SOURCE, flags=re.M)[1:]
    for title, part in zip(parts[::2], parts[1::2], strict=True):
        yield f"## {title}\n\n| what | limit |\n|---|--:|\n"
        for words, name in re.findall(r"^((?:#: .*\n)+)(\w+) =", part, flags=re.M):
            words = " ".join(words.replace("#: ", "").split()).removesuffix(".")
            yield f"| {words} | {getattr(limits, name):,} |\n"
        yield "\n"


def page():
    return PAGE.read_text("utf-8").split("## ")[0] + "".join(tables()).rstrip() + "\n"


def test_the_page_gives_every_limit_as_it_is():
    assert PAGE.read_text("utf-8") == page(), "run python tests/test_limits.py"
    rows = re.findall(r"\| [\d,]+ \|$", page(), flags=re.M)
    assert len(rows) == sum(map(str.isupper, vars(limits)))


def test_every_limit_is_applied():
    code = "".join(path.read_text("utf-8") for path in (ROOT / "posverify").rglob("*.py"))
    assert set(filter(str.isupper, vars(limits))) == set(re.findall(r"\blimits\.([A-Z_]+)", code))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
