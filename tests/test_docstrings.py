"""Each public name teaches: it explains every parameter, and its examples run."""

import doctest
import inspect
import re

import pytest

import posverify
import posverify.strategies

PUBLIC = {
    f"{module.__name__}.{name}": (module, name)
    for module in (posverify, posverify.strategies)
    for name in module.__all__
}


@pytest.fixture(params=PUBLIC)
def public(request):
    return getattr(*PUBLIC[request.param])


def test_its_examples_run(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ">>> " in (public.__doc__ or ""), "it has no example"
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    # The names that a reader has after `from posverify import *`, and no private ones.
    names = {name: getattr(module, name) for module, name in PUBLIC.values()}
    for test in doctest.DocTestFinder().find(public, globs=names | {"posverify": posverify}):
        runner.run(test)
    assert runner.tries and not runner.failures


def test_it_explains_every_parameter(public):
    is_error = inspect.isclass(public) and issubclass(public, Exception)
    parameters = () if is_error else inspect.signature(public).parameters
    prose = (public.__doc__ or "").partition(">>> ")[0]
    # A line of "Args:" may explain several at once, as in "first, second: The conditions".
    listed = re.findall(r"^ +([\w*, ]+): ", prose, re.M)
    assert set(parameters) - set(re.findall(r"\w+", " ".join(listed))) == set()
