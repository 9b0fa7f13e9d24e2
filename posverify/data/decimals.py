"""The shortest decimals of many floats at once: what `repr` gives, several times as fast."""

from decimal import Decimal
from fractions import Fraction

import numpy as np

from posverify.models.table import Array

#: Far above the error of a pair of floats. A choice that is closer than this is left to `repr`.
_MARGIN = 1e-6


def shortest_decimals(floats: Array) -> tuple[Array, Array]:
    """For finite floats from 0 up, the digits and places: each is `digits / 10**places`."""
    usual = (floats > 1e-200) & (floats < 1e16)
    values = np.where(usual, floats, 1.0)
    places = 16 - np.floor(np.log10(values)).astype(np.int64)
    whole, fraction, power = _shifted(values, places)
    # Any decimal nearer than this reads back as the float. It is from 0.5 to 12 in the last digit.
    reach = np.spacing(values) / 2 * power
    # Below a power of 2 the floats lie closer together than above it.
    doubtful = ~usual | (np.frexp(values)[0] == 0.5) | (whole < 10**16) | (whole >= 10**17)
    digits = whole
    for step in (1, 10, 100):
        rest = whole % step
        above = rest + fraction
        distance = np.minimum(above, step - above)
        near = distance < reach
        doubtful |= (abs(distance - reach) < _MARGIN) | (near & (step / 2 - distance < _MARGIN))
        digits = np.where(near, whole - rest + step * (above > step / 2), digits)
    for index in np.flatnonzero(doubtful):
        _, figures, exponent = Decimal(repr(float(floats[index]))).as_tuple()
        digits[index], places[index] = int("".join(map(str, figures))), -int(exponent)
    for zeros in (16, 8, 4, 2, 1):
        padded = digits % 10**zeros == 0
        digits[padded] //= 10**zeros
        places[padded] -= zeros
    return digits, np.where(digits, places, 0)


def _shifted(values: Array, places: Array) -> tuple[Array, Array, Array]:
    """The whole part and fraction of `values * 10**places`, by Dekker's product, and the power."""
    exact = [10**count for count in range(int(places.max()) + 1)]
    power = np.array([float(number) for number in exact])[places]
    lost = np.array([float(number - Fraction(float(number))) for number in exact])[places]
    (a, b), (c, d), high = _halves(values), _halves(power), values * power
    low = (a * c - high + a * d + b * c) + b * d + values * lost
    return high.astype(np.int64) + np.floor(low).astype(np.int64), low - np.floor(low), power


def _halves(values: Array) -> tuple[Array, Array]:
    """Two floats of 26 bits that add up to each, so that their products are exact."""
    spread = values * (2**27 + 1)
    high = spread - (spread - values)
    return high, values - high
