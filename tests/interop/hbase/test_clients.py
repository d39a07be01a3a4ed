"""Clients other than the Java client 2.6 and gohbase. Those in Java are under `clients/`."""

import json
import subprocess
from uuid import uuid4

import pytest
from hbasedriver.client.client import Client
from hbasedriver.hbase_exceptions import TableNotFoundException
from hbasedriver.operations.column_family_builder import ColumnFamilyDescriptorBuilder
from hbasedriver.operations.get import Get
from hbasedriver.operations.put import Put
from hbasedriver.operations.scan import Scan

from hbase.servers import JVM, Minicluster
from processes import HOST, PATIENCE, Process, java


def test_hbase_driver_sends_requests_of_any_size(zookeeper: str) -> None:
    client, name = Client({"hbase.zookeeper.quorum": zookeeper}), f"t{uuid4().hex}".encode()
    client.create_table(b"default", name, [ColumnFamilyDescriptorBuilder(b"f").build()])
    table = client.get_table(b"default", name)
    values = {b"%06d" % size: b"x" * size for size in (1, 60, 200, 20_000)}
    for row, value in values.items():
        table.put(Put(row).add_column(b"f", b"q", value))
        found = table.get(Get(row))
        assert found
        assert found.get(b"f", b"q") == value
    # Without a start row it looks for the region under a key that sorts after it, in HBase too.
    with pytest.raises(TableNotFoundException):
        table.scan(Scan())
    assert [row.rowkey for row in table.scan(Scan(b"0"))] == list(values)
    # Now it has the region in its cache.
    assert [row.rowkey for row in table.scan(Scan())] == list(values)
    client.close()  # type: ignore[no-untyped-call]


@pytest.mark.usefixtures("only_minicluster")
def test_the_java_client_1_7_knows_a_tables_state(zookeeper: str) -> None:
    command = [*java("hbase/clients/java-1.7", "Application", JVM), zookeeper, uuid4().hex]
    seen = subprocess.check_output(command, encoding="utf-8", timeout=PATIENCE).splitlines()
    assert seen == ["enabled true", "row a", "row z", "disabled true", "exists false"]


@pytest.mark.usefixtures("only_minicluster")
def test_asynchbase_finds_regions_also_after_a_split() -> None:
    with Minicluster() as cluster:
        cluster.command("create-table", "t", "--splits=m")
        main = java("hbase/clients/asynchbase", "Application", JVM)
        with Process([*main, cluster.zookeeper, "t"]) as application:
            application.write_line("z")
            assert application.read_line() == "set true, cells 1, count 1, rows [count, z]"
            cluster.command("split", "t", "b")
            application.write_line("a")
            assert application.read_line() == "set true, cells 1, count 2, rows [a, count, z]"


@pytest.mark.usefixtures("only_minicluster")
@pytest.mark.parametrize(
    ("client", "registry"),
    [("java-3.0", None), ("java-2.5", "RpcConnectionRegistry"), ("java-2.5", "MasterRegistry")],
)
def test_a_registry_leads_through_a_failover(client: str, registry: str | None) -> None:
    with Minicluster("--managers=2") as cluster:
        nodes = json.loads(cluster.command("status", "--json"))["nodes"]
        managers = [node for node in nodes if node["id"].startswith("manager")]
        managers.sort(key=lambda node: not node["has_lock"])
        ports = [node["server_names"]["hbase"].split(",")[1] for node in managers]
        addresses = ",".join(f"{HOST}:{port}" for port in ports)
        properties = [
            f"hbase.client.bootstrap.servers={addresses}",
            f"hbase.masters={addresses}",
            f"hbase.zookeeper.quorum={cluster.zookeeper}",
            # A client that went by ZooKeeper would find nothing here.
            "zookeeper.znode.parent=/elsewhere",
        ]
        if registry:
            package = "org.apache.hadoop.hbase.client"
            properties.append(f"hbase.client.registry.impl={package}.{registry}")

        main = java(f"hbase/clients/{client}", "Failover", JVM)
        with Process([*main, *properties]) as application:
            application.write_line("a")
            assert application.read_line() == f"{ports[0]} a=1"
            cluster.command("kill", managers[0]["id"])
            cluster.command("kill", "tserver-0")
            application.write_line("b")
            assert application.read_line() == f"{ports[1]} a=2 b=1"
