"""The two servers that speak Accumulo's protocol: minicluster, and Accumulo as the reference."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from processes import HOST, PATIENCE, Process, binary, java

JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
"""A quick start."""

INSTANCE = "interop"
PASSWORD = "hush"


class Cluster(NamedTuple):
    zookeeper: str
    client_file: Path
    """An `accumulo-client.properties` for root."""


def write_properties(path: Path, properties: Mapping[str, object]) -> Path:
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return path


def cluster_at(zookeeper: str, directory: str) -> Cluster:
    properties = {
        "instance.name": INSTANCE,
        "instance.zookeepers": zookeeper,
        "auth.type": "password",
        "auth.principal": "root",
        "auth.token": PASSWORD,
    }
    return Cluster(zookeeper, write_properties(Path(directory, "client.properties"), properties))


@contextmanager
def minicluster(*options: str) -> Iterator[Cluster]:
    """`minicluster up --accumulo` on free ports, and an iterator host in a JVM of its own."""
    ports = ["--port=0", "--zk-port=0", "--monitor-port=0", "--iterator-port=0"]
    access = [f"--accumulo-instance={INSTANCE}", f"--accumulo-password={PASSWORD}"]
    command = [binary("minicluster"), "up", "--accumulo", "--json", *ports, *access, *options]
    with tempfile.TemporaryDirectory() as directory, Process(command) as server:
        addresses = json.loads(server.read_line())
        host = java("accumulo", "minicluster.accumulo.IteratorHost", JVM)
        with Process([*host, addresses["accumulo"]["iterators"]]) as iterators:
            assert "attached" in iterators.read_line()
            yield cluster_at(addresses["zookeeper"], directory)


@contextmanager
def reference() -> Iterator[Cluster]:
    """Accumulo's own MiniAccumuloCluster."""
    with (
        tempfile.TemporaryDirectory() as directory,
        Process([*java("accumulo", "Reference"), f"{directory}/mac", INSTANCE, PASSWORD]) as server,
    ):
        try:
            zookeeper = server.read_line(4 * PATIENCE)
            assert zookeeper.startswith(f"{HOST}:")
            yield cluster_at(zookeeper, directory)
        finally:
            # To kill it would leave its servers running.
            server.wait()


def under_test() -> AbstractContextManager[Cluster]:
    """With `ACCUMULO=reference` that is Accumulo's own cluster. Both have the same shape."""
    if "ACCUMULO" in os.environ:
        return reference()
    return minicluster("--servers=2", "--scan-servers=0")
