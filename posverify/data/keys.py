"""Coding columns of strings by whole numbers that stand for them, since hashing text is slow."""

from typing import Any

import numpy as np

from posverify.data.columns import SAMPLE_ROWS, Column
from posverify.models.table import Array

#: With more levels than this, a comparison for each costs more than hashing does.
_FEW = 16
#: Rows at a time, so that the passes over them stay in the processor's cache.
_BLOCK = 2**15


def addresses(cells: Array) -> Array | None:
    """Where each object lies, if the rows share a few objects, as those read from a file do."""
    first = np.frombuffer(cells[:SAMPLE_ROWS].tobytes(), np.uintp)
    if len(cells) <= SAMPLE_ROWS or len(np.unique(first)) > SAMPLE_ROWS // 4:
        return None
    return np.frombuffer(cells.tobytes(), np.uintp)


def encode_short_strings(column: Any) -> Column | None:
    """Arrow's large strings with no nulls, if there are few levels and each has at most 7 bytes.

    Such a string fits in one number, together with its length.
    """
    levels: dict[int, str] = {}
    codes = np.zeros(len(column), np.uint8)
    for start in range(0, len(column), _BLOCK):
        block, own = column.slice(start, _BLOCK), codes[start : start + _BLOCK]
        if (keys := _keys(block)) is None:
            return None
        # A code stays 0 until its row's level is found.
        for code, key in enumerate(levels, 1):
            own += (keys == np.uint64(key)).view(np.uint8) * np.uint8(code)
        while not own[row := int(own.argmin())]:
            if len(levels) == _FEW:
                return None
            levels[int(keys[row])] = block[row].as_py()
            own += (keys == keys[row]).view(np.uint8) * np.uint8(len(levels))
    return Column(list(levels.values()), codes - 1)


def _keys(block: Any) -> Array | None:
    _, offset_buffer, text = block.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(block) + 1, 8 * block.offset)
    lengths = np.diff(offsets).view(np.uint64)
    if text is None or lengths.max() > 7:
        return None
    padded = bytes(memoryview(text)[offsets[0] : offsets[-1]]) + bytes(8)
    # The 8 bytes that start at each place. The shift drops those past the string's end.
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,)).copy()
    keys: Array = words.take(offsets[:-1] - offsets[0]) << (64 - 8 * lengths)
    return keys | lengths
