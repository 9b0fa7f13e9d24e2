"""Tables in memory: dicts of columns, and pandas, polars and Arrow frames."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from typing import Any, cast

import numpy as np

from posverify.data.bins import Bins
from posverify.data.cells import written
from posverify.data.columns import (
    LAST_ROWS,
    SAMPLE_ROWS,
    Column,
    Reader,
    Row,
    Scan,
    encode_array,
    encode_list,
    merge_rows,
)
from posverify.data.keys import addresses, encode_short_strings
from posverify.errors import InputError


class Frame(Reader):
    """Named columns of one length, each of any library's type that can be sliced."""

    def __init__(self, names: Sequence[object], columns: Sequence[Any]) -> None:
        self.header = [written(name) for name in names]
        self._columns = [_sliceable(*pair) for pair in zip(self.header, columns, strict=True)]
        self._length = len(self._columns[0]) if self._columns else 0
        for name, column in zip(self.header, self._columns, strict=True):
            if len(column) != self._length:
                raise InputError(
                    f"the column {name} has {len(column):,} values, "
                    f"but {self.header[0]} has {self._length:,}"
                )
        self.large = self._length > SAMPLE_ROWS

    def sample(self, position: int) -> Column:
        column = self._columns[position][:SAMPLE_ROWS]
        try:
            return _encode(column)
        except InputError:  # A column of lists is no fault unless the graph uses it.
            return encode_list([str(cell) for cell in _cells(column)])

    def ends(self) -> list[Row]:
        return [*self._slice(0, 1), *self._slice(max(1, self._length - LAST_ROWS), self._length)]

    def scan(self, positions: Sequence[int], bins: Mapping[int, Bins]) -> Scan:
        columns = {}
        for position in positions:
            try:
                columns[position] = _encode(self._columns[position], bins.get(position))
            except InputError as error:
                raise InputError(f"{self.header[position]}: {error}") from None
        return merge_rows(columns, self._length)

    def rows(self) -> Iterator[Row]:
        for start in range(0, self._length, SAMPLE_ROWS):
            yield from self._slice(start, start + SAMPLE_ROWS)

    def _slice(self, start: int, end: int) -> Iterator[Row]:
        return zip(*(_cells(column[start:end]) for column in self._columns), strict=True)


def open_frame(data: Any) -> Frame:
    if isinstance(data, Mapping):
        return Frame(list(data), list(data.values()))
    if _is(data, "pandas", "DataFrame", "Series"):
        # A group-by leaves its variables in the index.
        if any(name not in (None, *getattr(data, "columns", ())) for name in data.index.names):
            data = data.reset_index(allow_duplicates=True)
        if data.ndim == 2:
            return Frame(list(data.columns), [column for _, column in data.items()])
    if _is(data, "polars", "DataFrame", "LazyFrame"):
        data = data.collect() if _is(data, "polars", "LazyFrame") else data
        return Frame(data.columns, data.get_columns())
    if _is(data, "pyarrow", "RecordBatchReader"):
        data = data.read_all()
    if _is(data, "pyarrow", "Table", "RecordBatch"):
        return Frame(data.schema.names, data.columns)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return Frame(data.dtype.names, [data[name] for name in data.dtype.names])
    raise InputError(
        "data must be a file's path, a pandas, polars or Arrow frame, or a dict of columns, "
        f"not {type(data).__name__}"
    )


def _is(thing: object, library: str, *classes: str) -> bool:
    """An `isinstance` that imports nothing: whoever holds a library's object has loaded it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(thing, tuple(getattr(module, c) for c in classes))


def _sliceable(name: str, column: Any) -> Any:
    if type(column) in (list, tuple):
        return column
    if _is(column, "pandas", "Series", "Index"):
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    if isinstance(column, np.ma.MaskedArray):
        return column.tolist()
    if isinstance(column, np.ndarray):
        if column.ndim == 1:
            return column
    elif _encoder(column):
        return column
    elif isinstance(column, Collection) and not isinstance(column, str | bytes | Mapping | Set):
        return list(column)
    raise InputError(f"the column {name} must be a list of values, not {type(column).__name__}")


def _cells(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype("M8[us]").tolist()
    elif str(getattr(column, "dtype", getattr(column, "type", ""))) in ("Float32", "float"):
        return _encode(column).cells()
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def _encode(column: Any, bins: Bins | None = None) -> Column:
    if isinstance(column, np.ndarray):
        if column.dtype == object and "pandas" in sys.modules:
            return _encode_pandas(column, bins)
        return encode_array(column, bins)
    encoder = None if isinstance(column, list | tuple) else _encoder(column)
    return encoder(column, bins) if encoder else encode_list(column)


def _encoder(column: object) -> Callable[[Any, Bins | None], Column] | None:
    if _is(column, "pandas.api.extensions", "ExtensionArray"):
        return _encode_pandas
    if _is(column, "polars", "Series"):
        return _encode_polars
    return _encode_arrow if _is(column, "pyarrow", "Array", "ChunkedArray") else None


def _encode_pandas(column: Any, bins: Bins | None) -> Column:
    pandas = sys.modules["pandas"]
    if isinstance(column, pandas.Categorical):
        codes, values = column.codes, column.categories
    elif column.dtype.kind == "f":
        floats = getattr(column.dtype, "numpy_dtype", np.float64)
        return encode_array(column.to_numpy(floats, na_value=np.nan), bins)
    elif isinstance(column, pandas.arrays.ArrowStringArray):
        return _encode_arrow(column.__arrow_array__(), bins)
    else:
        try:
            codes, values = _factorize(column)
        except (TypeError, NotImplementedError):
            return encode_list(list(column))
    if len(codes) and codes.min() < 0:
        return Column([None, *values], codes.astype(np.intp) + 1)
    return Column(list(values), codes)


def _factorize(column: Any) -> tuple[Any, Any]:
    pandas = sys.modules["pandas"]
    objects = isinstance(column, np.ndarray | pandas.arrays.StringArray)
    if not objects or (places := addresses(np.asarray(column))) is None:
        return cast(tuple[Any, Any], pandas.factorize(column))
    # Only one row for each object need be read.
    numbers, distinct = pandas.factorize(places)
    rows = np.empty(len(distinct), np.intp)
    rows[numbers] = np.arange(len(numbers))
    codes, values = pandas.factorize(column[rows])
    return codes.astype(np.min_scalar_type(-len(codes)))[numbers], values


def _encode_polars(column: Any, bins: Bins | None) -> Column:
    polars = sys.modules["polars"]
    whole = column.dtype.is_integer() or column.dtype == polars.Boolean
    if column.dtype.is_float() or (whole and not column.null_count()):
        return encode_array(column.to_numpy(), bins)
    if not whole and column.dtype not in (polars.String, polars.Categorical, polars.Enum):
        return encode_list(column.to_list())
    column = column.cast(polars.String) if whole else column
    # The first rows usually show every level, which saves a pass.
    for part in (column[:SAMPLE_ROWS], column):
        values = part.unique(maintain_order=True).drop_nulls().cast(polars.String)
        coded = column.cast(polars.Enum(values), strict=False)
        if coded.null_count() == column.null_count():
            break
    codes = coded.to_physical().cast(polars.Int32).fill_null(len(values))
    return Column([*values, None], codes.to_numpy())


def _encode_arrow(column: Any, bins: Bins | None) -> Column:
    arrow = sys.modules["pyarrow"]
    column = column.combine_chunks() if isinstance(column, arrow.ChunkedArray) else column
    strings = column.type in (arrow.string(), arrow.large_string()) and not column.null_count
    if strings and (short := encode_short_strings(column.cast(arrow.large_string()))):
        return short
    whole = arrow.types.is_integer(column.type) and not column.null_count
    if whole or arrow.types.is_floating(column.type):
        return encode_array(column.to_numpy(zero_copy_only=False), bins)
    try:
        coded = column.dictionary_encode()
    except NotImplementedError:
        return encode_list(column.to_pylist())
    values = coded.dictionary.to_pylist()
    if not coded.indices.null_count:
        return Column(values, coded.indices.to_numpy())
    return Column([*values, None], coded.indices.cast("int64").fill_null(len(values)).to_numpy())
