"""Reading and writing the user's files."""

import io
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TextIO

from posverify.errors import InputError, kind_of

#: The tables and graphs that this process has read.
_inputs: set[tuple[int, ...]] = set()


def as_path(source: object) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a file must be a pathlib.Path or a name, not {kind_of(source)}")
    if "\0" in os.fspath(source):
        raise InputError(f"{os.fspath(source)!r} cannot be the name of a file")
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


def protect(path: Path) -> None:
    """Mark a file as an input, which no output may replace under any of its names."""
    with suppress(OSError, ValueError):
        _inputs.add(_identity(path.stat()))


def _identity(status: os.stat_result) -> tuple[int, ...]:
    # A deleted file's number is used again, so the time of the last change belongs to it.
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """Open an output. A file that is there keeps its text until the new one is written whole."""
    try:
        status = path.stat() if path.exists() else None
        if status and (not stat.S_ISREG(status.st_mode) or _is_stream(status)):
            with path.open("a", encoding="utf-8", newline="") as file:
                yield file
        elif status and _identity(status) in _inputs:
            raise InputError(f"{path} was read as an input. Write to another file.")
        else:
            with _replacing(Path(os.path.realpath(path)), status) as file:
                yield file
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None


def _is_stream(status: os.stat_result) -> bool:
    """Whether the shell sent our output to this file, so that /dev/stdout may have named it."""
    with suppress(OSError):
        return any(os.path.samestat(status, os.fstat(number)) for number in (1, 2))
    return False


@contextmanager
def _replacing(path: Path, old: os.stat_result | None) -> Iterator[TextIO]:
    if old:
        path.open("a").close()  # A rename would replace even a file that is read-only.
    scratch = path.with_name(f".{os.urandom(8).hex()}.part")
    private = partial(os.open, mode=0o600 if old else 0o666)
    try:
        with open(scratch, "x", encoding="utf-8", newline="", opener=private) as file:
            yield file
        new = scratch.stat()
        if old and (old.st_nlink, old.st_uid, old.st_gid) != (1, new.st_uid, new.st_gid):
            shutil.copyfile(scratch, path)  # Its other names and its owners stay.
        else:
            if old:
                shutil.copystat(path, scratch)
                scratch.touch()
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)
