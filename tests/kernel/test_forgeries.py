"""The kernel refuses each forgery, and a test fails if any one of its checks is switched off."""

import ast
import sys
from importlib import import_module
from pathlib import Path

import pytest

from posverify import kernel
from posverify.kernel.results import DAMAGED, findings
from tests.kernel.forgeries import FORGERIES

#: Each call of `require` in the kernel: its module and its line.
CHECKS = [
    (path.stem, node.lineno)
    for path in sorted(Path(kernel.__file__).parent.glob("*.py"))
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "require"
]


def refusals(proof):
    try:
        return [text for _, valid, text in findings(proof, []) if not valid]
    except (kernel.Refused, *DAMAGED) as fault:
        return [str(fault)]


@pytest.fixture(scope="module")
def forged():
    return {name: build() for name, (build, _, _) in FORGERIES.items()}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_refused(forged, name):
    assert FORGERIES[name][1] in "".join(refusals(forged[name])[:1])


def replace_require(patch, other):
    """`other` is told the place of each check that fails, and says whether to let it pass."""

    def require(holds, fault):
        caller = sys._getframe(1)
        if not (holds or other((Path(caller.f_code.co_filename).stem, caller.f_lineno))):
            raise kernel.Refused(fault)

    for module in {module for module, _ in CHECKS}:
        patch.setattr(import_module(f"posverify.kernel.{module}"), "require", require)


@pytest.fixture(scope="module")
def stopped_by(forged):
    """The check that first refuses each forgery."""
    first = {}
    for name, proof in forged.items():
        with pytest.MonkeyPatch.context() as patch:
            replace_require(patch, lambda check, name=name: not first.setdefault(name, check))
            refusals(proof)
    return first


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: "{}.py:{}".format(*check))
def test_without_this_check_a_test_fails(forged, stopped_by, monkeypatch, check):
    names = [name for name in stopped_by if stopped_by[name] == check]
    assert names, "no forgery needs this check: add one"
    replace_require(monkeypatch, lambda place: place == check)
    for name in names:
        with pytest.raises(AssertionError):
            test_a_forgery_is_refused(forged, name)
        if FORGERIES[name][2]:
            assert not refusals(forged[name]), f"{name} was thought to need this check alone"
