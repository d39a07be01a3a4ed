"""Starts minicluster and its peers on loopback, each in its default shape."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.group import WORK, Group
from bench.report import NotMeasured
from processes import HOST, KITS, binary

OPENS = [
    f"--add-opens=java.base/{package}=ALL-UNNAMED"
    for package in (
        "java.lang",
        "java.lang.reflect",
        "java.nio",
        "java.util",
        "java.util.concurrent",
        "jdk.internal.misc",
        "sun.nio.ch",
    )
]
"""The parts of the JDK that HBase and Hadoop reach into. No option tunes the JVM."""


@dataclass(frozen=True)
class Running:
    group: Group
    launched: float
    greeting: str

    def elapsed_ms(self) -> float:
        return (time.perf_counter() - self.launched) * 1000


@dataclass(frozen=True)
class Server:
    name: str
    title: str
    shape: str
    durability: str
    command: Callable[[str], list[str]]
    """Given a scratch directory. The process prints one line when it is ready."""
    zookeeper: Callable[[str], str] | None = None
    """Finds the address for HBase's clients in that line."""

    @contextmanager
    def start(self) -> Iterator[Running]:
        require_installed(self.name)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            command = self.command(scratch)
            launched = time.perf_counter()
            with Group(self.name, command, {"TMPDIR": scratch}) as group:
                yield Running(group, launched, group.read_line())


def require_installed(name: str) -> None:
    """`run` leaves the output of an install behind only if it failed."""
    if (log := WORK / f"{name}.not-installed").exists():
        raise NotMeasured(f"it could not be installed; see {log}")


def jvm(peer: str, main: str, scratch: str, kits: Sequence[Path] = ()) -> list[str]:
    # Accumulo hands its class path to its children, and cannot expand a wildcard.
    path = [WORK / "classes", *kits, *sorted((WORK / peer / "jars").glob("*.jar"))]
    options = [*OPENS, f"-Djava.io.tmpdir={scratch}", "-cp", ":".join(map(str, path))]
    return ["java", *options, main, scratch]


MINICLUSTER = Server(
    name="minicluster",
    title="minicluster",
    shape="`minicluster up --hbase`: 3 tablet servers, a scan server, 2 managers and ZooKeeper",
    durability="Logs each write in a temporary directory, without fsync",
    command=lambda _: [
        binary("minicluster"),
        *["up", "--hbase", "--json", "--port=0", "--zk-port=0", "--monitor-port=0"],
    ],
    zookeeper=lambda line: json.loads(line)["zookeeper"],
)

ACCUMULO = Server(
    name="accumulo",
    title="MiniAccumuloCluster",
    shape="2.1.4: 2 tablet servers, a manager, a collector and ZooKeeper, each in its own JVM",
    durability="Logs each write on the local disk, with `table.durability=flush`: no fsync",
    command=lambda scratch: jvm("accumulo", "AccumuloPeer", scratch),
)

DROP_IN = Server(
    name="drop-in",
    title="The drop-in",
    shape="`minicluster up` with 2 tablet servers and 2 managers, and an iterator host",
    durability="Logs each write in the given directory, with fsync",
    command=lambda scratch: jvm("drop-in", "AccumuloPeer", scratch, KITS),
)

HBASE = Server(
    name="hbase",
    title="HBase's test cluster",
    shape="2.6.4, `HBaseTestingUtility.startMiniCluster()`: "
    "a region server, a master, ZooKeeper and HDFS with one data node",
    durability="Logs each write in HDFS with `hflush`: no fsync",
    command=lambda scratch: jvm("hbase", "HBasePeer", scratch),
    zookeeper=lambda line: line.split()[0],
)

BIGTABLE = Server(
    name="bigtable",
    title="Bigtable emulator",
    shape="`cbtemulator`: one gRPC service, with no servers behind it",
    durability="Memory only, with no log",
    command=lambda _: [shutil.which("cbtemulator") or str(WORK / "emulator"), f"-address={HOST}:0"],
)
