"""The handles by which a test acts on one node, or on one trap."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._control import WAIT, Control, Duration, MiniclusterError, millis
from ._records import NodeStatus, Status, decode

CLIENTS = "client-1"
"""All clients in other processes together: those of HBase, of Thrift and of ZooKeeper."""
ZOOKEEPER = "zookeeper"
EVERYONE = "everyone"


@dataclass(frozen=True)
class Node:
    """A manager, a server or the Thrift gateway.

    Each method only causes a fault. The other nodes find out as they would in production, and
    `Cluster.settle` waits until they have recovered.
    """

    id: str
    """Its name, such as `tserver-0`."""
    _control: Control = field(repr=False)

    def __str__(self) -> str:
        return self.id

    def kill(self) -> None:
        """Kills it, as SIGKILL would. Its session expires at once."""
        self._control("kill", node=self.id)

    def kill_silently(self) -> None:
        """Kills it, and leaves its session to time out."""
        self._control("kill-silently", node=self.id)

    def lose_power(self, *, tear: bool = False) -> None:
        """Kills it, and drops the bytes that it has not synced. With `tear`, half of them stay."""
        self._control("lose-power", node=self.id, tear=tear)

    def pause(self) -> None:
        """Stops it, as SIGSTOP would. After the session timeout a server is replaced."""
        self._control("pause", node=self.id)

    def resume(self) -> None:
        """Lets it go on after a pause. It halts if it has lost its lock meanwhile."""
        self._control("resume", node=self.id)

    def restart(self) -> None:
        """Starts it afresh with empty memory, after killing it if it is alive."""
        self._control("restart", node=self.id)

    def suppress_halt(self) -> None:
        """Keeps it from halting when it loses its lock."""
        self._control("suppress-halt", node=self.id)

    def allow_halt(self) -> None:
        """Lets it halt again."""
        self._control("allow-halt", node=self.id)

    def delete_lock(self) -> None:
        """Deletes its lock. The others take it for dead, and it halts."""
        self._control("delete-lock", node=self.id)

    def expire_session(self) -> None:
        """Expires its session with ZooKeeper. The others take it for dead, and it halts."""
        self._control("expire-session", node=self.id)

    def make_zombie(self) -> None:
        """Deletes its lock and keeps it from halting, so that it goes on serving stale reads."""
        self._control("make-zombie", node=self.id)

    def withhold_watch_events(self) -> "Trap":
        """Has it learn of changes in ZooKeeper only when it asks, until the trap is removed."""
        return Trap(self._control, self._control("withhold-watch-events", node=self.id))

    def expire_scanners(self) -> int:
        """Ends the lease of each of its open scanners, and returns how many there were."""
        return int(self._control("expire-scanners", node=self.id)["count"])

    def status(self) -> NodeStatus:
        """How it is now."""
        for status in decode(Status, self._control("status")).nodes:
            if status.id == self.id:
                return status
        raise MiniclusterError(f"there is no node {self.id}", "InvalidInput")


Party: TypeAlias = Node | str
"""An end of a link: a node or its name, `CLIENTS`, `ZOOKEEPER` or `EVERYONE`."""


def name_of(party: Party | None) -> str | None:
    return None if party is None else str(party)


class Trap:
    """A fault that waits for a *pass*: a node at a breakpoint, a request, or a call to the disk.

    Each pass that it takes is a *hit*. It is armed from the start. As a context manager it is
    removed at the end of its block.
    """

    def __init__(self, control: Control, armed: dict[str, Any]) -> None:
        self._control, self._id, self._description = control, armed["trap"], armed["description"]
        self._last: object = None

    def __repr__(self) -> str:
        return f"<Trap {self._description}>"

    def __enter__(self) -> "Trap":
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def reached(self, *, hits: int = 1, timeout: Duration = WAIT) -> Node:
        """Waits for this many hits, and returns the node of the first: for a call, the caller."""
        reply = self._control("await-trap", trap=self._id, hits=hits, timeout_ms=millis(timeout))
        return Node(reply["node"], self._control)

    @property
    def hits(self) -> int:
        """How many hits it has had. After `remove` that is how many it had then."""
        return int(self._status()["hits"])

    @property
    def is_used_up(self) -> bool:
        """Whether it holds nothing, and will take no more passes."""
        return self._last is not None or bool(self._status()["is_used_up"])

    def release(self) -> None:
        """Lets go of what it holds now. If it has passes left to take, it stays armed."""
        self._control("release-trap", trap=self._id)

    def remove(self) -> None:
        """Releases and disarms it, unless that has been done, as `Cluster.heal_all` does."""
        try:
            self._last = self._control("remove-trap", trap=self._id)
        except MiniclusterError as error:
            if error.kind != "InvalidInput":
                raise

    def _status(self) -> Any:
        return self._last or self._control("await-trap", trap=self._id, hits=0)
