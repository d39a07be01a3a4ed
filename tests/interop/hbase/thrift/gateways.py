"""The two Thrift gateways, minicluster's and HBase's, and one client for both."""

import io
import socket
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from typing import Any, NamedTuple

import thriftpy2
from thriftpy2.protocol import TBinaryProtocol, TCompactProtocol
from thriftpy2.thrift import TClient
from thriftpy2.transport import TBufferedTransport, TFramedTransport, TSocket

from hbase.servers import JVM, Minicluster
from processes import HOST, PATIENCE, TARGET, Process, free_port, java, wait_until


class Settings(NamedTuple):
    is_compact: bool
    is_framed: bool

    def flags(self, prefix: str) -> list[str]:
        return [
            prefix + name for name, is_on in zip(("compact", "framed"), self, strict=True) if is_on
        ]


@cache
def service() -> Any:
    """The types and the service of `Hbase.thrift`, as HBase's jar has it."""
    [jar] = (TARGET / "interop/hbase/reference/jars").glob("hbase-thrift-*.jar")
    text = zipfile.Path(jar, "org/apache/hadoop/hbase/thrift/Hbase.thrift").read_text("utf-8")
    return thriftpy2.load_fp(io.StringIO(text), "hbase_thrift")


class Gateway(NamedTuple):
    port: int
    settings: Settings

    @contextmanager
    def connect(self) -> Iterator[Any]:
        layer = TFramedTransport if self.settings.is_framed else TBufferedTransport
        transport: Any = layer(TSocket(HOST, self.port, socket_timeout=PATIENCE * 1000))
        protocol = TCompactProtocol if self.settings.is_compact else TBinaryProtocol
        transport.open()
        with closing(transport):
            yield TClient(service().Hbase, protocol(transport, decode_response=False))


@contextmanager
def ours(settings: Settings) -> Iterator[Gateway]:
    with Minicluster("--thrift-port=0", *settings.flags("--thrift-")) as cluster:
        assert cluster.thrift
        yield Gateway(int(cluster.thrift.rpartition(":")[2]), settings)


@contextmanager
def theirs(zookeeper: str, settings: Settings) -> Iterator[Gateway]:
    """HBase's `ThriftServer`, for the cluster of that ZooKeeper."""
    port = free_port()
    properties = {
        "hbase.zookeeper.quorum": zookeeper,
        "hbase.thrift.info.port": -1,
        # A batch for a disabled table fails only when these have run out.
        "hbase.client.retries.number": 5,
        "hbase.client.pause": 20,
    }
    command = java("hbase/reference", "ThriftReference", JVM)
    command += [f"{name}={value}" for name, value in properties.items()]
    command += ["--", f"--bind={HOST}", f"--port={port}", *settings.flags("--")]

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    with Process(command):
        wait_until("HBase's gateway listens", is_listening)
        yield Gateway(port, settings)
