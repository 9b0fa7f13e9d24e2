"""Tables in memory: dicts of columns, and pandas, polars and Arrow frames."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from posverify.data.cells import written
from posverify.data.columns import FIRST_ROWS, Column, Row, Scan, encode_array, encode_list
from posverify.errors import InputError

#: How many of the last rows are searched for totals.
LAST_ROWS = 5


class Frame:
    """Named columns of one length, each of any library's type that can be sliced."""

    #: What was done to find the rows, for the user to know.
    notes: Sequence[str] = ()
    #: Whether text is known to be text, so that "01" and "001" are two values.
    verbatim = True
    #: Whether a point in a cell of text may separate thousands, as it does in much of Europe.
    distrust_points = False
    #: The type of each column that a file gives as text, though it is not.
    types: Mapping[int, str] = {}

    def __init__(self, names: Sequence[object], columns: Sequence[Any]) -> None:
        self.header = [written(name) for name in names]
        #: Value labels, by the column's name and then by cell.
        self.labels: Mapping[str, Mapping[Any, str]] = {}
        self._columns = [_sliceable(*pair) for pair in zip(self.header, columns, strict=True)]
        self._length = len(self._columns[0]) if self._columns else 0
        for name, column in zip(self.header, self._columns, strict=True):
            if len(column) != self._length:
                raise InputError(
                    f"the column {name} has {len(column):,} values, "
                    f"but {self.header[0]} has {self._length:,}"
                )
        #: Whether there are more rows than `first` shows.
        self.large = self._length > FIRST_ROWS
        self._first: dict[int, Column] = {}

    def first(self, position: int) -> Column:
        if position not in self._first:
            try:
                self._first[position] = self._encoded(position, FIRST_ROWS)
            except InputError:  # A column of lists is no fault unless the graph uses it.
                return encode_list(
                    [str(cell) for cell in _cells(self._columns[position][:FIRST_ROWS])]
                )
        return self._first[position]

    def ends(self) -> list[Row]:
        """The first row, and then the last few."""
        return [*self._slice(0, 1), *self._slice(max(1, self._length - LAST_ROWS), self._length)]

    def scan(self, positions: Sequence[int], floats: Mapping[int, str], merge: bool) -> Scan:
        """All rows, in order unless equal ones may be merged.

        `floats` has the columns that are expected to hold many numbers, and their decimal marks.
        """
        whole = {} if self.large else self._first
        columns = {p: whole[p] if p in whole else self._encoded(p) for p in positions}
        scan = Scan(columns, np.ones(self._length, np.int64))
        return scan.merged() if merge else scan

    def rows(self) -> Iterator[Row]:
        for start in range(0, self._length, FIRST_ROWS):
            yield from self._slice(start, start + FIRST_ROWS)

    def _encoded(self, position: int, rows: int | None = None) -> Column:
        name, cells = self.header[position], self._columns[position][:rows]
        try:
            return replace(_encode(cells), labels=self.labels.get(name, {}))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _slice(self, start: int, end: int) -> Iterator[Row]:
        return zip(*(_cells(column[start:end]) for column in self._columns), strict=True)


def transposed(rows: Sequence[Row], width: int) -> list[Row]:
    return list(zip(*rows, strict=True)) or [()] * width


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
        data = data.lazy().collect()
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
    if _is(column, "pandas", "Series", "Index"):
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    if type(column) in (list, tuple) or _encoder(column):
        return column
    if isinstance(column, np.ndarray):
        if column.ndim == 1:
            return column.tolist() if isinstance(column, np.ma.MaskedArray) else column
    elif isinstance(column, Collection) and not isinstance(column, str | bytes | Mapping | Set):
        return list(column)
    raise InputError(f"the column {name} must be a list of values, not {type(column).__name__}")


def _cells(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype("M8[us]").tolist()
    elif str(getattr(column, "dtype", getattr(column, "type", ""))) in ("Float32", "float"):
        return _encode(column).tolist()
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def _encode(column: Any) -> Column:
    if not isinstance(column, np.ndarray):
        return (_encoder(column) or encode_list)(column)
    by_pandas = column.dtype == object and "pandas" in sys.modules
    return _encode_pandas(column) if by_pandas else encode_array(column)


def _encoder(column: object) -> Callable[[Any], Column] | None:
    if _is(column, "pandas.api.extensions", "ExtensionArray"):
        return _encode_pandas
    if _is(column, "polars", "Series"):
        return _encode_polars
    return _encode_arrow if _is(column, "pyarrow", "Array", "ChunkedArray") else None


def _encode_pandas(column: Any) -> Column:
    pandas = sys.modules["pandas"]
    if isinstance(column, pandas.arrays.ArrowExtensionArray):
        return _encode_arrow(column.__arrow_array__())
    if column.dtype.kind == "f":
        floats = getattr(column.dtype, "numpy_dtype", np.float64)
        return encode_array(column.to_numpy(floats, na_value=np.nan))
    categorical = isinstance(column, pandas.Categorical)
    try:
        plain = np.asarray(column) if isinstance(column, pandas.arrays.StringArray) else column
        codes, cells = (column.codes, column.categories) if categorical else pandas.factorize(plain)
    except (TypeError, NotImplementedError):
        return encode_list(list(column))
    if len(codes) and codes.min() < 0:
        cells, codes = [None, *cells], codes.astype(np.intp) + 1
    return Column(list(cells), codes, ordered=categorical and column.ordered)


def _encode_polars(column: Any) -> Column:
    polars = sys.modules["polars"]
    whole = column.dtype.is_integer() or column.dtype == polars.Boolean
    if column.dtype.is_float() or (whole and not column.null_count()):
        return encode_array(column.to_numpy())
    if not whole and column.dtype not in (polars.String, polars.Categorical, polars.Enum):
        return encode_list(column.to_list())
    if not (ordered := column.dtype == polars.Enum):
        column = column.cast(polars.String)
        column = column.cast(polars.Enum(column.unique(maintain_order=True).drop_nulls()))
    cells = column.dtype.categories.to_list()
    codes = column.to_physical().cast(polars.Int32).fill_null(len(cells))
    return Column([*cells, None], codes.to_numpy(), ordered=ordered)


def _encode_arrow(column: Any) -> Column:
    arrow = sys.modules["pyarrow"]
    column = column.combine_chunks() if isinstance(column, arrow.ChunkedArray) else column
    whole = arrow.types.is_integer(column.type) and not column.null_count
    if whole or arrow.types.is_floating(column.type):
        return encode_array(column.to_numpy(zero_copy_only=False))
    try:
        coded = column.dictionary_encode()
    except NotImplementedError:
        return encode_list(column.to_pylist())
    cells, codes = coded.dictionary.to_pylist(), coded.indices
    if codes.null_count:
        cells, codes = [*cells, None], codes.cast("int64").fill_null(len(cells))
    return Column(cells, codes.to_numpy(), ordered=coded.type.ordered)
