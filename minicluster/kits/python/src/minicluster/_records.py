"""What the cluster says about itself. Nodes appear here by their names, such as `tserver-0`."""

from base64 import b64decode
from dataclasses import dataclass, fields, is_dataclass
from types import UnionType
from typing import Any, Literal, TypeAlias, TypeVar, get_args, get_origin

T = TypeVar("T")

NodeState: TypeAlias = Literal["running", "paused", "killed", "halted", "crashed", "exited"]


def decode(kind: type[T], reply: Any) -> T:
    """Makes a record of a JSON object. A field that the record does not know is ignored."""
    record: T = _convert(kind, reply)
    return record


def _convert(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        return _convert(get_args(kind)[0], value)
    if get_origin(kind) is list:
        return [_convert(get_args(kind)[0], each) for each in value]
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(
            **{it.name: _convert(it.type, value.get(it.name.rstrip("_"))) for it in fields(kind)}
        )
    if kind is bytes:
        return value.encode() if isinstance(value, str) else b64decode(value["base64"])
    return value


@dataclass(frozen=True)
class Clock:
    """What the data clock shows."""

    now_ms: int
    is_frozen: bool


@dataclass(frozen=True)
class Session:
    """An open session with ZooKeeper."""

    session: str
    """Its id in hexadecimal."""
    client: str | None
    """The address that its client connects from. The cluster's own nodes have none."""
    timeout_ms: int
    ephemerals: list[str]
    watches: list[str]

    @property
    def id(self) -> int:
        """Its id, as in kazoo's `client_id[0]`."""
        return int(self.session, 16)


@dataclass(frozen=True)
class NodeStatus:
    """A node at one moment."""

    id: str
    incarnation: int
    """Rises with each restart."""
    state: NodeState
    has_lock: bool
    """Of the managers, only the active one has."""
    is_zombie: bool
    """Whether it is running although it has lost its lock."""
    is_halt_suppressed: bool
    open_scanners: int
    serving: list[str]
    """The tablets that it believes it hosts, such as `users[m..]`."""
    server_names: dict[str, str]
    """Under `hbase`, its `host,port,startcode`."""


@dataclass(frozen=True)
class TableStatus:
    """A table."""

    id: int
    name: str
    is_enabled: bool


@dataclass(frozen=True)
class TabletStatus:
    """A tablet, which HBase calls a region, as the metadata has it."""

    table: str
    rows: str
    """Its range, such as `[m..]`."""
    server: str | None
    files: int
    logs: list[str]
    """Those that it has yet to replay."""


@dataclass(frozen=True)
class LogStatus:
    """A server's write-ahead log."""

    path: str
    size: int
    is_leased: bool
    """Whether its writer can still append to it."""


@dataclass(frozen=True)
class LinkStatus:
    """One direction between two parties that is cut or slow."""

    from_: str
    to: str
    delay_ms: int | None
    """`None` if it is cut."""


@dataclass(frozen=True)
class Transaction:
    """A table operation that is under way."""

    id: int
    operation: str
    step: str
    is_undoing: bool


@dataclass(frozen=True)
class Status:
    """The whole cluster at one moment."""

    nodes: list[NodeStatus]
    tables: list[TableStatus]
    tablets: list[TabletStatus]
    logs: list[LogStatus]
    links: list[LinkStatus]
    transactions: list[Transaction]
    problems: list[str]
    """What could not be found out, and why."""
    is_zookeeper_paused: bool
    clock_frozen_at_ms: int | None


@dataclass(frozen=True)
class Tablet:
    """The range of rows that an event is about."""

    table: str | None
    """`None` if the table has been deleted."""
    table_id: int
    start: bytes
    end: bytes
    """The row after its last, or empty if it has no end."""


@dataclass(frozen=True)
class Failure:
    """An error that an event reports."""

    kind: str
    message: str


@dataclass(frozen=True, repr=False)
class Event:
    """Something that has happened on a node. Each kind has only some of the optional fields."""

    index: int
    """Its position in the cluster's log."""
    at: float
    """Seconds since the cluster's start."""
    node: str
    kind: str
    detail: str
    """The fields as text for people, which may change."""

    tablet: Tablet | None
    server: str | None
    """The server that has joined, was lost, or was assigned a tablet."""
    replayed: int | None
    """How many log records a load has replayed."""
    files: int | None
    """How many files a compaction has read."""
    is_full: bool | None
    """Whether those were all the tablet's files."""
    state: NodeState | None
    lock: str | None
    detected_by: str | None
    """`watch` or `check`, for a lock that is lost."""
    breakpoint: str | None
    call: str | None
    op: str | None
    """The call to the filesystem that was intercepted."""
    path: str | None
    hook: str | None
    """The fault that a test has asked for."""
    fault: str | None
    """The kind of fault that the nemesis has caused."""
    target: str | None
    transaction: int | None
    operation: str | None
    step: str | None
    error: Failure | None

    def __str__(self) -> str:
        return f"{self.at:8.3f}s {self.node:10} {self.kind} {self.detail}".rstrip()

    def __repr__(self) -> str:
        return f"<Event {' '.join(str(self).split())}>"
