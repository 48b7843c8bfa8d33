"""The bytes behind a table, opened afresh for each pass."""

import io
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from counterscope.tables import limits
from counterscope.tables.table import refuse


class _View(io.RawIOBase):
    """Reads a caller's stream from a position of its own, and leaves it open."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        self._stream = stream
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("cannot seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        self._stream.seek(self._position)
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class Source:
    def __init__(self, origin: str | Path | BinaryIO, name: str | None) -> None:
        self._origin = Path(origin) if isinstance(origin, str) else origin
        own_name = self._origin if isinstance(self._origin, Path) else getattr(origin, "name", None)
        self.name = name or (PurePath(own_name).name if isinstance(own_name, str | Path) else "") or "file"
        self.suffix = PurePath(self.name).suffix.lower()
        if isinstance(self._origin, Path):
            self.size = self._measure(self._origin)
        else:
            self._origin.seek(0, io.SEEK_END)
            self.size = self._origin.tell()
        if self.size > limits.FILE_BYTES:
            raise refuse(self.name, f"the file is over {limits.FILE_BYTES // limits.MB:,} MB. Split it.")

    @staticmethod
    def _measure(path: Path) -> int:
        try:
            if path.is_file():
                return path.stat().st_size
            if path.is_dir():
                raise refuse(str(path), "this is a folder. Name a file in it.")
            if path.exists():
                raise refuse(str(path), "this is a pipe or a device. Save its content to a file first.")
        except OSError as error:
            raise refuse(str(path), f"the file cannot be opened ({error.strerror}).") from error
        raise refuse(str(path), "there is no such file.")

    def open(self) -> io.BufferedReader:
        if not isinstance(self._origin, Path):
            return io.BufferedReader(_View(self._origin, self.size), 1 << 16)
        try:
            return self._origin.open("rb")
        except OSError as error:
            raise refuse(self.name, f"the file cannot be opened ({error.strerror}).") from error

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)
