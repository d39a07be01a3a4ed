"""Decodes what a server sends, and blanks out what two correct servers may disagree on.

That is times, session ids, and the orders that ZooKeeper takes from Java's hash sets. Every other
byte of a frame ends up in the decoded value.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from zookeeper.jute import Reader
from zookeeper.requests import Acl, Op

EVENT_XID = -1
_STARTED_MS = time.time() * 1000


class Code(IntEnum):
    OK = 0
    RUNTIME_INCONSISTENCY = -2
    UNIMPLEMENTED = -6
    BAD_ARGUMENTS = -8
    NO_NODE = -101
    NO_AUTH = -102
    BAD_VERSION = -103
    NO_CHILDREN_FOR_EPHEMERALS = -108
    NODE_EXISTS = -110
    NOT_EMPTY = -111
    INVALID_ACL = -114
    AUTH_FAILED = -115
    NO_WATCHER = -121


class Change(IntEnum):
    CREATED = 1
    DELETED = 2
    DATA = 3
    CHILDREN = 4


class Stat(NamedTuple):
    czxid: int
    mzxid: int
    ctime: int | str
    mtime: int | str
    version: int
    cversion: int
    aversion: int
    owner: int | str
    data_length: int
    children: int
    pzxid: int


class Part(NamedTuple):
    """The result of one operation of a multi."""

    op: int
    code: int
    result: object


@dataclass(frozen=True)
class Reply:
    xid: int
    zxid: int
    code: int
    result: object
    trailer: bytes


@dataclass(frozen=True, order=True)
class Event:
    zxid: int
    code: int
    change: int
    state: int
    path: str
    trailer: bytes


class Decoder(Reader):
    def __init__(self, frame: bytes, session_names: Mapping[int, str]) -> None:
        super().__init__(frame)
        self._session_names = session_names

    def message(self, op: int | None) -> Reply | Event:
        """`op` is that of the oldest unanswered request, if there is one."""
        xid, zxid, code = self.int32(), self.int64(), self.int32()
        if xid == EVENT_XID:
            return Event(zxid, code, self.int32(), self.int32(), self.string(), self.rest())
        return Reply(xid, zxid, code, self._result(op) if code == Code.OK else None, self.rest())

    def _result(self, op: int | None) -> object:
        match op:
            case Op.CREATE | Op.SYNC:
                return self.string()
            case Op.CREATE2 | Op.CREATE_CONTAINER | Op.CREATE_TTL:
                return self.string(), self._stat()
            case Op.EXISTS | Op.SET_DATA | Op.SET_ACL:
                return self._stat()
            case Op.GET_DATA:
                return self.buffer(), self._stat()
            case Op.GET_ACL:
                return self._acl(), self._stat()
            case Op.GET_CHILDREN | Op.GET_EPHEMERALS:
                return sorted(self.vector(self.string))
            case Op.GET_CHILDREN2:
                return sorted(self.vector(self.string)), self._stat()
            case Op.GET_ALL_CHILDREN_NUMBER:
                return self.int32()
            case Op.WHO_AM_I:
                return sorted(self.vector(lambda: (self.string(), self.string())))
            case Op.MULTI | Op.MULTI_READ:
                return self._parts()
            case _:
                return None

    def _parts(self) -> list[Part]:
        parts: list[Part] = []
        while True:
            op, done, code = self.int32(), self.boolean(), self.int32()
            if done:
                return [*parts, Part(op, code, "end")]
            parts.append(Part(op, code, self.int32() if op == -1 else self._result(op)))

    def _acl(self) -> list[Acl]:
        entries = self.vector(lambda: Acl(self.int32(), self.string(), self.string()))
        # An `auth` entry expands to adjacent digest entries that have the same permissions.
        runs = groupby(entries, key=lambda entry: (entry.permissions, entry.scheme))
        return [
            e for (_, scheme), run in runs for e in (sorted(run) if scheme == "digest" else run)
        ]

    def _stat(self) -> Stat:
        zxids = self.int64(), self.int64()
        times = self._time(), self._time()
        versions = self.int32(), self.int32(), self.int32()
        return Stat(
            *zxids, *times, *versions, self._owner(), self.int32(), self.int32(), self.int64()
        )

    def _time(self) -> int | str:
        ms = self.int64()
        return "during this run" if _STARTED_MS - 1000 < ms < time.time() * 1000 + 1000 else ms

    def _owner(self) -> int | str:
        owner = self.int64()
        return self._session_names.get(owner, owner)
