"""An HBase cluster and a ZooKeeper that start inside a test and break on request.

Under pytest, ask for the fixture `minicluster`. Elsewhere, start one yourself::

    with Cluster() as cluster:
        connection = happybase.Connection(*cluster.thrift)
        ...
        cluster.server_for("users", "ada").kill()
"""

from ._cluster import Cluster
from ._control import Duration, MiniclusterError, Row
from ._events import Events, Nemesis
from ._handles import CLIENTS, EVERYONE, ZOOKEEPER, Node, Party, Trap
from ._process import Option
from ._records import (
    Clock,
    Event,
    Failure,
    LinkStatus,
    LogStatus,
    NodeStatus,
    Session,
    Status,
    TableStatus,
    Tablet,
    TabletStatus,
    Transaction,
)
from ._traps import BreakpointTrap, CallTrap, DiskTrap

__all__ = [
    "CLIENTS",
    "EVERYONE",
    "ZOOKEEPER",
    "BreakpointTrap",
    "CallTrap",
    "Clock",
    "Cluster",
    "DiskTrap",
    "Duration",
    "Event",
    "Events",
    "Failure",
    "LinkStatus",
    "LogStatus",
    "MiniclusterError",
    "Nemesis",
    "Node",
    "NodeStatus",
    "Option",
    "Party",
    "Row",
    "Session",
    "Status",
    "TableStatus",
    "Tablet",
    "TabletStatus",
    "Transaction",
    "Trap",
]
