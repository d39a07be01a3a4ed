"""Jute, ZooKeeper's encoding: big-endian numbers, and a length of -1 for null."""

import struct
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def int32(value: int) -> bytes:
    return struct.pack(">i", value)


def int64(value: int) -> bytes:
    return struct.pack(">q", value)


def boolean(value: bool) -> bytes:
    return bytes([value])


def buffer(value: bytes | None) -> bytes:
    return int32(-1) if value is None else int32(len(value)) + value


def string(value: str | None) -> bytes:
    return buffer(None if value is None else value.encode())


def vector(items: Sequence[T] | None, encode: Callable[[T], bytes]) -> bytes:
    return int32(-1) if items is None else int32(len(items)) + b"".join(map(encode, items))


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def _take(self, count: int) -> bytes:
        if not 0 <= count <= len(self._data) - self._at:
            raise ValueError(f"no {count} bytes at offset {self._at} of {self._data!r}")
        self._at += count
        return self._data[self._at - count : self._at]

    def rest(self) -> bytes:
        return self._take(len(self._data) - self._at)

    def int32(self) -> int:
        return int.from_bytes(self._take(4), signed=True)

    def int64(self) -> int:
        return int.from_bytes(self._take(8), signed=True)

    def boolean(self) -> bool:
        return self._take(1) != b"\0"

    def buffer(self) -> bytes | None:
        length = self.int32()
        return None if length == -1 else self._take(length)

    def string(self) -> str:
        """No reply has a null string, so one is an error."""
        return self._take(self.int32()).decode()

    def vector(self, decode: Callable[[], T]) -> list[T]:
        count = self.int32()
        if count < 0:
            raise ValueError(f"a null vector in {self._data!r}")
        return [decode() for _ in range(count)]
