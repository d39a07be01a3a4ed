"""A running cluster, and every command that it takes."""

import subprocess
import weakref
from collections.abc import Iterable
from os import PathLike
from typing import Literal

from ._control import Control, Duration, MiniclusterError, Row, encode_row, millis
from ._events import Events, Nemesis, end_of_log
from ._handles import Node, Party, Trap, name_of
from ._process import Option, Process
from ._records import Clock, Event, Session, Status, decode
from ._traps import BreakpointTrap, CallTrap, DiskTrap


class Cluster:
    """A running `minicluster up`, with free ports and a directory of its own.

    It starts when it is made. It stops at `close`, at the end of its `with` block, when it is
    collected, or with the interpreter.

    Each option is a flag of `minicluster up`, such as `servers=5`, `thrift_framed=True` or
    `scanner_lease="5s"`. By default it has three tablet servers, two managers, a Thrift gateway,
    and `timeouts="short"`.
    """

    zookeeper: str
    """The `host:port` of ZooKeeper, by which HBase's own clients also find the cluster."""
    monitor: str
    """The URL of a page that shows the cluster live."""

    def __init__(self, **options: Option) -> None:
        self._process = Process(options)
        self._stop = weakref.finalize(self, self._process.stop)
        self._addresses = self._process.read_addresses()
        self._control = Control(self._addresses["monitor"])
        self.zookeeper = self._addresses["zookeeper"]
        self.monitor = f"http://{self._addresses['monitor']}/"

    def __repr__(self) -> str:
        return f"<Cluster {self.monitor}>"

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the cluster. It raises an error if a node has crashed."""
        self._control.is_closed = True
        self._stop()

    @property
    def thrift(self) -> tuple[str, int]:
        """The host and the port of the Thrift gateway: `happybase.Connection(*cluster.thrift)`."""
        if "thrift" not in self._addresses:
            raise MiniclusterError("this cluster has no Thrift gateway", "InvalidState")
        host, _, port = self._addresses["thrift"].rpartition(":")
        return host.strip("[]"), int(port)

    def run(self, *arguments: str | PathLike[str]) -> str:
        """Runs a command, such as `run("split", "users", "m")`, and returns what it has printed."""
        self._control.ensure_open("run")
        command = [self._process.binary, "--connect", self._addresses["grpc"], *arguments]
        ran = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
        )
        if ran.returncode:
            kind = "InvalidInput" if ran.returncode == 2 else "InvalidState"
            raise MiniclusterError(f"{arguments} ended with {ran.returncode}: {ran.stderr}", kind)
        return ran.stdout

    # Nodes

    def node(self, name: str) -> Node:
        """The node with a name like `tserver-0` or `manager-1`."""
        return Node(name, self._control)

    def thrift_gateway(self) -> Node:
        """The node that happybase talks to. It keeps its port when it is restarted."""
        return self.node("thrift-0")

    def server_for(self, table: str | bytes, row: Row) -> Node:
        """Waits until a server hosts the row, and returns that server."""
        return self._find("server-for", table=table, row=encode_row(row))

    def metadata_server(self) -> Node:
        """Waits until a server hosts the metadata, which is `hbase:meta`, and returns it."""
        return self._find("metadata-server")

    def active_manager(self) -> Node:
        """Waits until a manager, which HBase calls a master, is active, and returns it."""
        return self._find("active-manager")

    def add_tablet_server(self) -> Node:
        """Starts another tablet server, which HBase calls a region server."""
        return self._find("add-node", kind="tablet_server")

    def add_manager(self) -> Node:
        """Starts another manager."""
        return self._find("add-node", kind="manager")

    def add_scan_server(self, group: str | None = None) -> Node:
        """Starts another scan server. HBase's clients do not use those."""
        return self._find("add-node", kind="scan_server", group=group)

    def forget_tablet(self, table: str | bytes, row: Row) -> Node:
        """Has the row's server drop its tablet and tell nobody, and returns that server."""
        return self._find("forget-tablet", table=table, row=encode_row(row))

    def disown_tablet(self, table: str | bytes, row: Row) -> Node:
        """Has the row's server give its tablet up and still serve reads of it, and returns it."""
        return self._find("disown-tablet", table=table, row=encode_row(row))

    def _find(self, command: str, **fields: object) -> Node:
        return self.node(self._control(command, **fields)["node"])

    # The network

    def partition(self, a: Party, b: Party) -> None:
        """Loses all messages between two parties."""
        self._control("partition", a=str(a), b=str(b))

    def partition_one_way(self, sender: Party, receiver: Party) -> None:
        """Loses the messages in one direction."""
        self._control("partition-one-way", **{"from": str(sender), "to": str(receiver)})

    def delay(self, a: Party, b: Party, duration: Duration) -> None:
        """Delays all messages between two parties."""
        self._control("delay", a=str(a), b=str(b), delay_ms=millis(duration))

    def heal(self, a: Party, b: Party) -> None:
        """Ends the partition or the delay between two parties."""
        self._control("heal", a=str(a), b=str(b))

    def heal_all(self) -> None:
        """Ends every fault, removes every trap, restarts dead nodes, and settles."""
        self._control("heal-all")

    # Traps

    def at(
        self,
        breakpoint: str,
        *,
        on: Node | str | None = None,
        table: str | bytes | None = None,
        row: Row | None = None,
        skip: int = 0,
        times: int | None = None,
        always: bool = False,
    ) -> BreakpointTrap:
        """Begins a trap for a node that reaches a breakpoint, such as `after-log-sync`.

        It takes only passes that are `on` that node, and about that `table` and `row`. Without a
        table, it also takes the cluster's own writes to its metadata. It lets `skip` passes
        through, and then takes one, or `times` of them, or `always` all.
        """
        fields = _narrowing(on, table, row, skip, times, always)
        return BreakpointTrap(self._control, {"at": breakpoint, **fields})

    def intercept(
        self,
        call: str,
        *,
        caller: Node | str | None = None,
        path_prefix: str | None = None,
        on: Node | str | None = None,
        table: str | bytes | None = None,
        row: Row | None = None,
        skip: int = 0,
        times: int | None = None,
        always: bool = False,
    ) -> CallTrap:
        """Begins a trap for a kind of request, such as `get`, `write` or `zookeeper:multi`.

        It is narrowed as with `at`, and `on` is the node that is called. A request from happybase
        is made twice: to the gateway, and by the gateway to a server. A trap takes the second,
        unless it is `on` the gateway. `path_prefix` is for requests to ZooKeeper.
        """
        fields = _narrowing(on, table, row, skip, times, always)
        more = {"call": call, "from": name_of(caller), "path_prefix": path_prefix}
        return CallTrap(self._control, {**more, **fields})

    def disk(
        self,
        files: Literal["log", "sorted", "any"],
        *,
        only: str | Iterable[str] | None = None,
        on: Node | str | None = None,
        table: str | bytes | None = None,
        skip: int = 0,
        times: int | None = None,
        always: bool = False,
    ) -> DiskTrap:
        """Begins a trap for calls to the filesystem, or `only` for some, such as `sync` or `read`.

        It is narrowed as with `at`.
        """
        operations = None if only is None else [only] if isinstance(only, str) else list(only)
        fields = _narrowing(on, table, None, skip, times, always)
        return DiskTrap(self._control, {"disk": files, "only": operations, **fields})

    def traps(self) -> list[Trap]:
        """The traps that have been armed and not removed."""
        return [Trap(self._control, armed) for armed in self._control("list-traps")["traps"]]

    def nemesis(self, seed: int, duration: Duration) -> Nemesis:
        """Starts to cause the faults that the seed gives over this duration. It does not wait."""
        return Nemesis(self._control, seed, duration)

    # ZooKeeper

    def pause_zookeeper(self) -> None:
        """Stops ZooKeeper from answering. Connections stay open, and no session ages."""
        self._control("pause-zookeeper")

    def resume_zookeeper(self) -> None:
        """Lets it go on after a pause."""
        self._control("resume-zookeeper")

    def zookeeper_sessions(self) -> list[Session]:
        """The open sessions, those of the cluster's own nodes included."""
        return decode(list[Session], self._control("list-zookeeper-sessions")["sessions"])

    def expire_zookeeper_session(self, session: int) -> None:
        """Expires a session, such as kazoo's `client_id[0]`."""
        self._control("expire-zookeeper-session", session=str(session))

    def disconnect_zookeeper_session(self, session: int) -> None:
        """Closes a session's connection. Its client can resume the session."""
        self._control("disconnect-zookeeper-session", session=str(session))

    def lose_zookeeper_reply(
        self, op: str | None = None, *, path_prefix: str | None = None, session: int | None = None
    ) -> None:
        """Applies the next matching request, and closes the connection in place of the reply.

        An `op` is a name such as `create` or `get-data`.
        """
        chosen = None if session is None else str(session)
        self._control("lose-zookeeper-reply", op=op, path_prefix=path_prefix, session=chosen)

    # Time

    def freeze_clock(self) -> Clock:
        """Stops the data clock, which gives timestamps and ends times to live."""
        return decode(Clock, self._control("freeze-clock"))

    def run_clock(self) -> Clock:
        """Lets the data clock go on from where it stands."""
        return decode(Clock, self._control("run-clock"))

    def advance_clock(self, duration: Duration) -> Clock:
        """Moves the data clock forwards, whether it runs or not."""
        return decode(Clock, self._control("advance-clock", by_ms=millis(duration)))

    def expire_scanners(self) -> int:
        """Ends the lease of each scanner of the servers and the gateway, and counts them."""
        return int(self._control("expire-scanners")["count"])

    # Waiting and looking

    def settle(self) -> None:
        """Waits until the cluster has dealt with all that has happened to it."""
        self._control("settle")

    def status(self) -> Status:
        """Describes the whole cluster. It answers within a few seconds, whatever is down."""
        return decode(Status, self._control("status"))

    def events(
        self, *kinds: str, on: Node | str | None = None, table: str | bytes | None = None
    ) -> Events:
        """A cursor over the events from now on, of these kinds or of all, such as `TabletLoaded`.

        Take it before the cause, and none can be missed.
        """
        node = name_of(on)
        # Asking with the filters now has a misspelt one refused here.
        cursor = self._control("events", kinds=kinds, node=node, table=table)["next"]
        return Events(self._control, cursor, kinds, node, table)

    def last_events(self, count: int = 50) -> list[Event]:
        """Up to this many of the latest events."""
        start = max(end_of_log(self._control) - count, 0)
        return decode(list[Event], self._control("events", **{"from": start})["events"])[:count]

    def warnings(self) -> str:
        """What the cluster has printed lately, such as why the gateway has closed a connection."""
        return self._process.printed()


def _narrowing(
    on: Party | None,
    table: str | bytes | None,
    row: Row | None,
    skip: int,
    times: int | None,
    always: bool,
) -> dict[str, object]:
    key = None if row is None else encode_row(row)
    where = {"on": name_of(on), "table": table, "row": key}
    return {**where, "skip": skip, "times": times, "always": always}
