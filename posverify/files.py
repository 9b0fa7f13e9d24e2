"""Reading and writing the user's files."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from posverify.errors import InputError, kind_of


def as_path(source: object) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a file must be a pathlib.Path or a name, not {kind_of(source)}")
    return Path(source)


def read_bytes(path: Path, limit: int) -> bytes:
    """A whole file of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"cannot read {str(path)!r}: {error}") from None
    if len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MiB")
    return content


def encoding_of(content: bytes, path: Path) -> str:
    """The name of the codec in which these bytes of a file were written."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(
        content, encoding_era=era, max_bytes=len(content) + 1, prefer_superset=True
    )
    if found["encoding"] is None:
        raise InputError(f"{path} is not a text file")
    return found["encoding"]


def decode(content: bytes, path: Path) -> str:
    """A file's bytes as text, with every line ending in a line feed."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding_of(content, path)).read()
    except UnicodeError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def read_text(path: Path, limit: int) -> str:
    """A whole text file of at most `limit` bytes, in any common encoding."""
    return decode(read_bytes(path, limit), path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is written whole."""
    scratch = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
