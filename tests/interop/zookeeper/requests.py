"""Encodes requests without checking them, so that bad arguments reach the server."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from zookeeper.jute import boolean, buffer, int32, int64, string, vector


class Op(IntEnum):
    CREATE = 1
    DELETE = 2
    EXISTS = 3
    GET_DATA = 4
    SET_DATA = 5
    GET_ACL = 6
    SET_ACL = 7
    GET_CHILDREN = 8
    SYNC = 9
    PING = 11
    GET_CHILDREN2 = 12
    CHECK = 13
    MULTI = 14
    CREATE2 = 15
    CHECK_WATCHES = 17
    REMOVE_WATCHES = 18
    CREATE_CONTAINER = 19
    CREATE_TTL = 21
    MULTI_READ = 22
    AUTH = 100
    SET_WATCHES = 101
    GET_EPHEMERALS = 103
    GET_ALL_CHILDREN_NUMBER = 104
    SET_WATCHES2 = 105
    ADD_WATCH = 106
    WHO_AM_I = 107
    CLOSE = -11


class Mode(IntEnum):
    PERSISTENT = 0
    EPHEMERAL = 1
    SEQUENTIAL = 2
    EPHEMERAL_SEQUENTIAL = 3
    CONTAINER = 4
    TTL = 5
    TTL_SEQUENTIAL = 6


class Acl(NamedTuple):
    permissions: int
    scheme: str
    id: str | None


OPEN = (Acl(31, "world", "anyone"),)
RESERVED_XIDS: dict[int, int] = {Op.PING: -2, Op.AUTH: -4, Op.SET_WATCHES: -8, Op.SET_WATCHES2: -8}


@dataclass(frozen=True)
class Request:
    op: int
    arguments: tuple[object, ...] = ()
    """Only for the report of a difference."""
    body: bytes = field(default=b"", repr=False)

    def frame(self, xid: int) -> bytes:
        return buffer(int32(RESERVED_XIDS.get(self.op, xid)) + int32(self.op) + self.body)


def _acl(entries: Sequence[Acl] | None) -> bytes:
    return vector(entries, lambda e: int32(e.permissions) + string(e.scheme) + string(e.id))


def create(
    path: str,
    data: bytes | None = b"",
    acl: Sequence[Acl] | None = OPEN,
    mode: int = Mode.PERSISTENT,
    op: Op = Op.CREATE,
    ttl_ms: int = 0,
) -> Request:
    body = string(path) + buffer(data) + _acl(acl) + int32(mode)
    if op == Op.CREATE_TTL:
        return Request(op, (path, data, acl, mode, ttl_ms), body + int64(ttl_ms))
    return Request(op, (path, data, acl, mode), body)


def set_data(path: str, data: bytes | None, version: int = -1) -> Request:
    return Request(Op.SET_DATA, (path, data, version), string(path) + buffer(data) + int32(version))


def set_acl(path: str, acl: Sequence[Acl] | None, version: int = -1) -> Request:
    return Request(Op.SET_ACL, (path, acl, version), string(path) + _acl(acl) + int32(version))


def read(op: Op, path: str, *, watch: bool = False) -> Request:
    """`exists`, `getData` or either `getChildren`."""
    return Request(op, (path, watch), string(path) + boolean(watch))


def on_path(op: Op, path: str, *numbers: int) -> Request:
    """A request made of a path and, for some, a version, a watch mode or a watcher type."""
    return Request(op, (path, *numbers), string(path) + b"".join(map(int32, numbers)))


def multi(op: Op, parts: Sequence[Request]) -> Request:
    body = b"".join(int32(part.op) + boolean(False) + int32(-1) + part.body for part in parts)
    return Request(op, tuple(parts), body + int32(-1) + boolean(True) + int32(-1))


def auth(scheme: str, credentials: bytes | None) -> Request:
    return Request(Op.AUTH, (scheme, credentials), int32(0) + string(scheme) + buffer(credentials))


def set_watches(op: Op, since_zxid: int, paths: Sequence[Sequence[str]]) -> Request:
    """`paths` lists data, exists and child watches; version 2 adds persistent and recursive."""
    body = int64(since_zxid) + b"".join(vector(kind, string) for kind in paths)
    return Request(op, (since_zxid, paths), body)
