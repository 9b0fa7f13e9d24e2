"""Verdicts on small networks, against trying every way to fill the rows that nothing reaches."""

import itertools
import random
from fractions import Fraction as F

import pytest

from posverify import Model, Query, check, limits
from posverify.models.mechanism import Mechanism

NAMES = "ABCD"
CHANCES = [F(0), F(0), F(1), F(1), F(1, 2), F(1, 3)]


def chance_of(event, parents, tables, do):
    total = F(0)
    for values in itertools.product("01", repeat=len(NAMES)):
        at, weight = dict(zip(NAMES, values, strict=True)), F(1)
        for name in set(NAMES) - do.keys():
            one = tables[name, tuple(at[parent] for parent in parents[name])]
            weight *= one if at[name] == "1" else 1 - one
        total += weight * ((event | do).items() <= at.items())
    return total


def test_verdicts_and_bounds_match_enumeration():
    rng, verdicts = random.Random(0), []
    for _ in range(150):
        parents = {
            n: tuple(p for p in NAMES[:i] if rng.random() < 0.6) for i, n in enumerate(NAMES)
        }
        rows = [(n, s) for n in NAMES for s in itertools.product("01", repeat=len(parents[n]))]
        tables = {row: rng.choice(CHANCES) for row in rows}
        settings = {(n, s): dict(zip(parents[n], s, strict=True)) for n, s in rows}
        free = [row for row in rows if not chance_of(settings[row], parents, tables, {})]
        if len(free) > 5:
            continue
        x, y, w = ({name: rng.choice("01")} for name in rng.sample(NAMES, 3))
        w = w if rng.random() < 0.5 else {}
        effects = set()
        for corner in [*itertools.product([F(0), F(1)], repeat=len(free)), [F(2, 7)] * len(free)]:
            filled = tables | dict(zip(free, corner, strict=True))
            bottom = chance_of(w, parents, filled, x)
            effects.add(chance_of(w | y, parents, filled, x) / bottom if bottom else None)
        mechanisms = {
            n: Mechanism(parents[n], {s: (1 - p, p) for (m, s), p in tables.items() if m == n})
            for n in NAMES
        }
        network = Model(dict.fromkeys(NAMES, ("0", "1")), {}, mechanisms)
        (effect,) = check(network, Query.cell(y, x, w), timeout=None).effects
        expected = "undefined" if effects == {None} else "identified"
        assert effect.verdict == (expected if len(effects) == 1 else "not identifiable")
        low, high = effect.bounds
        assert all(low - 1e-9 <= value <= high + 1e-9 for value in effects - {None})
        verdicts.append(effect.verdict)
    assert min(map(verdicts.count, ("identified", "not identifiable", "undefined"))) >= 5


def cancelling():
    """X is never 1, so the rows of M and N are free there. The coin A hides them from Y."""
    chances = {
        "X": ("", lambda: F(0)),
        "A": ("", lambda: F(1, 2)),
        "M": ("X", lambda x: F(1, 3)),
        "N": ("XM", lambda x, m: F(1 + m, 3)),
        "W": ("", lambda: F(1, 3)),
        "Y": ("AMN", lambda a, m, n: F(1, 5) if a ^ (m & n) else F(3, 5)),
    }
    mechanisms = {}
    for name, (parents, chance) in chances.items():
        settings = itertools.product("01", repeat=len(parents))
        ones = {setting: chance(*map(int, setting)) for setting in settings}
        mechanisms[name] = Mechanism(tuple(parents), {s: (1 - p, p) for s, p in ones.items()})
    return Model(dict.fromkeys(chances, ("0", "1")), {}, mechanisms)


@pytest.mark.parametrize("given", ["", ", W=1"])
def test_free_rows_that_cancel_are_proved_to_without_the_programs(given, monkeypatch):
    monkeypatch.setattr(limits, "PROGRAM_CHANCES", 0)
    result = check(cancelling(), f"P(Y=1 | do(X=1){given})")
    (effect,) = result.proved.effects
    assert (effect.verdict, effect.estimate, effect.checked) == ("identified", 0.4, True)
    assert "cancel out" in effect.reason


def test_a_mean_is_identified_where_its_cells_were_left_open():
    result = check(cancelling(), "P(Y | do(X))", mean=True)
    assert [mean.estimate for mean in result.means] == [0.4, 0.4]
    assert "P(Y | do(X)): identified." in str(result)
