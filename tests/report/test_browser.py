import html
import json
import os
import re
import shutil
import subprocess

import pytest

from posverify.report.check_page import page
from tests.report.pages import hostile, study

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
MEASURE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();
document.body.dataset.found = JSON.stringify({
  title: document.title,
  requests: performance.getEntriesByType("resource").length,
  scripts: all("script").length,
  overflow: document.documentElement.scrollWidth > window.innerWidth,
  cut: all(".forest").filter((table) => box(table).width > box(table.parentNode).width + 1).length,
  spilled: all(".node text")
    .filter((text) => box(text).width > box(text.parentNode.children[1]).width).length,
  unseen: all(".plot circle, .plot rect, .cell, math").filter((e) => !box(e).width).length,
  stacked: all("munder").map((e) => box(e.children[1]).top > box(e.children[0]).top),
});
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize(("make", "width"), [(study, 1000), (study, 500), (hostile, 1000)])
def test_the_page_lays_out_in_chromium(make, width, tmp_path):
    # The page forbids scripts, so the copy that is measured goes without that policy.
    copy = re.sub("<meta http-equiv[^>]*>", "", page(make())) + MEASURE
    (tmp_path / "page.html").write_text(copy, encoding="utf-8")
    command = ["chromium", *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    command += [f"--window-size={width},800"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command.append((tmp_path / "page.html").as_uri())
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    found = json.loads(html.unescape(re.search('data-found="([^"]*)"', dom)[1]))
    assert found.pop("title").startswith("The effect of ")
    expected = {"requests": 0, "scripts": 1, "overflow": False, "spilled": 0, "unseen": 0}
    assert found.pop("cut") == 0 or make is hostile
    assert found == expected | {"stacked": [True]}
