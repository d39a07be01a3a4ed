"""The kit has each command of `/v1`, and understands the replies."""

import dataclasses
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

import minicluster as kit
from minicluster import EVERYONE, ZOOKEEPER, Cluster, LinkStatus, MiniclusterError


@pytest.fixture
def cluster(minicluster: Cluster) -> Cluster:
    minicluster.run("create-table", "users")
    return minicluster


@pytest.fixture
def background() -> Iterator[ThreadPoolExecutor]:
    with ThreadPoolExecutor() as executor:
        yield executor


def put(cluster: Cluster, row: str = "ada") -> None:
    cluster.run("put", "users", row, "info", "city", "London")


def test_the_kit_has_all_of_v1(minicluster: Cluster) -> None:
    with closing(HTTPConnection(urlsplit(minicluster.monitor).netloc)) as connection:
        connection.request("GET", "/v1/openapi.json")
        description: Any = json.load(connection.getresponse())
    schemas = description["components"]["schemas"]
    names = [path.removeprefix("/v1/") for path in description["paths"] if "." not in path]
    names += [choice["const"] for choice in schemas["TrapAction"]["oneOf"]]
    source = "".join(file.read_text() for file in Path(kit.__file__).parent.glob("*.py"))
    assert len(names) > 40
    assert [name for name in names if f'"{name}"' not in source] == []
    specification = schemas["TrapSpec"]["properties"]
    assert [it for it in specification if f'"{it}"' not in source and f"{it}=" not in source] == []

    del schemas["Status"]["properties"]["next_event"]
    renamed = {
        "Event": "EventRecord",
        "Tablet": "TabletRecord",
        "Transaction": "TransactionInfo",
        "Session": "SessionStatus",
        "Failure": "Error",
    }
    for name in [*renamed, *(name for name in kit.__all__ if name.endswith("Status"))]:
        fields = {field.name.rstrip("_") for field in dataclasses.fields(getattr(kit, name))}
        assert fields == set(schemas[renamed.get(name, name)]["properties"]), name


def test_a_held_write_is_replayed_by_the_next_server(
    cluster: Cluster, background: ThreadPoolExecutor
) -> None:
    server, loads = (
        cluster.server_for(b"users", b"ada"),
        cluster.events("TabletLoaded", table="users"),
    )
    with cluster.at("after-log-sync", table="users", row=b"ada").hold() as synced:
        put(cluster, "bob")
        assert (synced.hits, loads.poll()) == (0, None)
        putting = background.submit(put, cluster)
        assert synced.reached() == server
        assert not synced.is_used_up
        server.kill()
    putting.result()

    load = loads.next()
    assert load.tablet
    assert (load.replayed, load.tablet.table, load.tablet.start) == (2, "users", b"")
    assert load.node == cluster.server_for("users", "ada").id != server.id
    assert (synced.hits, cluster.traps()) == (1, [])


def test_a_trap_can_be_stepped_through(cluster: Cluster, background: ThreadPoolExecutor) -> None:
    with cluster.disk("log", only="sync", always=True).stall() as stalled:
        for hits in 1, 2:
            putting = background.submit(put, cluster)
            stalled.reached(hits=hits)
            stalled.release()
            putting.result()
        cluster.heal_all()
    with cluster.intercept("write", table="users", skip=1, times=2).fail() as refused:
        put(cluster)
        put(cluster)
        assert (refused.hits, refused.is_used_up, len(cluster.traps())) == (2, True, 1)


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        (kit.Node.kill_silently, "killed"),
        (kit.Node.lose_power, "killed"),
        (kit.Node.pause, "paused"),
        (kit.Node.delete_lock, "halted"),
        (kit.Node.expire_session, "halted"),
        (kit.Node.make_zombie, "running"),
    ],
)
def test_a_broken_server_is_replaced(cluster: Cluster, fault: Any, state: str) -> None:
    server = cluster.server_for("users", "ada")
    fault(server)
    cluster.settle()
    assert cluster.server_for("users", "ada") != server
    assert (server.status().state, server.status().has_lock) == (state, False)
    server.restart()
    assert server.status().has_lock


def test_nodes_are_added_and_found(cluster: Cluster) -> None:
    added = [cluster.add_tablet_server(), cluster.add_manager(), cluster.add_scan_server("g")]
    assert [node.id for node in added] == ["tserver-3", "manager-2", "sserver-1"]
    assert cluster.active_manager().status().has_lock
    assert any("metadata" in tablet for tablet in cluster.metadata_server().status().serving)
    assert "users[..]" not in cluster.forget_tablet("users", "ada").status().serving


def test_links_are_cut_and_healed(cluster: Cluster) -> None:
    gateway, server = cluster.thrift_gateway(), cluster.node("sserver-0")
    cluster.partition_one_way(gateway, ZOOKEEPER)
    assert cluster.status().links == [LinkStatus("thrift-0", "zookeeper", None)]
    cluster.heal(gateway, EVERYONE)
    cluster.delay(gateway, server, 0.25)
    assert [link.delay_ms for link in cluster.status().links] == [250, 250]


def test_the_clock_stands_and_jumps(cluster: Cluster) -> None:
    start = cluster.freeze_clock()
    assert cluster.advance_clock(timedelta(days=1)).now_ms == start.now_ms + 86_400_000
    assert (start.is_frozen, cluster.run_clock().is_frozen) == (True, False)


def test_a_nemesis_strikes_and_heals(cluster: Cluster) -> None:
    first = cluster.events("FaultInjected")
    with cluster.nemesis(seed=7, duration=20) as nemesis:
        assert first.next() in nemesis.faults()
        assert nemesis.is_running
    assert not nemesis.is_running
    assert {node.state for node in cluster.status().nodes} == {"running"}


def test_a_mistake_is_refused_with_its_cause(cluster: Cluster) -> None:
    mistakes: list[tuple[Callable[[], object], str, str]] = [
        (lambda: cluster.at("after-sync").hold(), "InvalidInput", "after-log-sync"),
        (lambda: cluster.events("Loaded"), "InvalidInput", "TabletLoaded"),
        (lambda: cluster.node("tserver-9").kill(), "InvalidInput", "tserver-2"),
        (lambda: cluster.server_for("nobody", "a"), "TableNotFound", "nobody"),
        (lambda: cluster.events("Compacted").next(timeout=0), "TimedOut", "Compacted"),
        (lambda: cluster.at("before-pin").kill().reached(timeout=0.01), "TimedOut", "before-pin"),
        (lambda: cluster.run("scan", "nobody"), "InvalidState", "nobody"),
    ]
    for mistake, kind, words in mistakes:
        with pytest.raises(MiniclusterError, match=words) as refusal:
            mistake()
        assert refusal.value.kind == kind
