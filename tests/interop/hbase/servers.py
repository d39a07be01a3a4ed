"""The two servers that speak HBase's protocol: minicluster, and Apache HBase as the reference."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from processes import HOST, PATIENCE, Process, binary, java

SCANNER_LEASE_MS = 2000

JVM = (
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
)
"""A quick start, and the parts of the JDK that HBase reaches into."""


class Minicluster(Process):
    """`minicluster up --hbase` on free ports, with three tablet servers."""

    def __init__(self, *options: str) -> None:
        ports = ["--port=0", "--zk-port=0", "--monitor-port=0"]
        shape = ["--servers=3", f"--scanner-lease={SCANNER_LEASE_MS}ms"]
        super().__init__(
            [binary("minicluster"), "up", "--hbase", "--json", *ports, *shape, *options]
        )
        addresses: dict[str, str] = json.loads(self.read_line())
        self.grpc, self.zookeeper = addresses["grpc"], addresses["zookeeper"]
        self.thrift = addresses.get("thrift")

    def command(self, *words: str) -> str:
        """Runs a `minicluster` command on this cluster, and returns what it printed."""
        command = [binary("minicluster"), *words, "--connect", self.grpc]
        return subprocess.check_output(command, encoding="utf-8", timeout=4 * PATIENCE)


class Addresses(NamedTuple):
    zookeeper: str
    master: str
    control: str
    """Takes orders to kill a server, or to move or split a region. See `Disturbances.java`."""


@contextmanager
def reference() -> Iterator[Addresses]:
    """Apache HBase with three region servers."""
    command = java("hbase/reference", "Reference", [*JVM, "-Xmx2g"])
    with (
        tempfile.TemporaryDirectory() as directory,
        Process([*command, directory, str(SCANNER_LEASE_MS)]) as server,
    ):
        # Any other first line is a warning of the JVM's, and must not be taken for a host.
        lines = iter(server.read_line, None)
        yield Addresses(*next(line for line in lines if line.startswith(f"{HOST}:")).split())
