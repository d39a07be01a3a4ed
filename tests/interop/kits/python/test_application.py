"""What a user's tests look like. They run outside the checkout, on the installed wheel."""

import asyncio
import queue
import socket
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import aiohappybase
import happybase
import pytest
from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import ConnectionLoss
from thriftpy2.thrift import TException
from thriftpy2.transport import TTransportException

from minicluster import CLIENTS, Cluster


def users_of(cluster: Cluster, **options: object) -> happybase.Table:
    connection = happybase.Connection(*cluster.thrift, **options)
    if b"users" not in connection.tables():
        connection.create_table("users", {"info": {}, "session": {"time_to_live": 3600}})
    return connection.table("users")


def test_a_write_survives_its_server(minicluster: Cluster) -> None:
    users = users_of(minicluster)
    with (
        ThreadPoolExecutor() as background,
        minicluster.at("after-log-sync", table="users").hold() as synced,
    ):
        put = background.submit(users.put, b"ada", {b"info:city": b"London"})
        synced.reached().kill()
    put.result()
    assert users.row(b"ada") == {b"info:city": b"London"}


def test_a_scan_goes_on_through_a_split_and_a_death(minicluster: Cluster) -> None:
    users, keys = users_of(minicluster), [b"%03d" % number for number in range(100)]
    with users.batch() as batch:
        for key in keys:
            batch.put(key, {b"info:n": key})
    seen = []
    for key, _ in users.scan(batch_size=5):
        seen.append(key)
        if key == b"010":
            minicluster.run("split", "users", "050")
        if key == b"060":
            minicluster.server_for("users", key).kill()
    assert seen == keys
    assert [region["start_key"] for region in users.regions()] == [b"", b"050"]


def test_the_gateway_hides_a_reply_that_it_has_lost(minicluster: Cluster) -> None:
    users = users_of(minicluster)
    with minicluster.intercept("write", table="users").lose_reply() as lost:
        assert users.counter_inc(b"ada", b"info:visits") == 1
    assert lost.hits == 1
    assert users.counter_get(b"ada", b"info:visits") == 1


def test_a_write_whose_reply_the_application_has_lost_has_applied(minicluster: Cluster) -> None:
    users_of(minicluster)
    impatient = happybase.Connection(*minicluster.thrift, timeout=200).table("users")
    with minicluster.intercept("write", on=minicluster.thrift_gateway()).lose_reply() as lost:
        with pytest.raises(socket.timeout):
            impatient.counter_inc(b"ada", b"info:visits")
        assert lost.reached().id == CLIENTS
    assert users_of(minicluster).counter_inc(b"ada", b"info:visits") == 2


def test_a_cell_expires_when_the_clock_is_advanced(minicluster: Cluster) -> None:
    users, start = users_of(minicluster), minicluster.freeze_clock()
    users.put(b"ada", {b"session:token": b"t"})
    minicluster.advance_clock(timedelta(minutes=59))
    assert users.row(b"ada", include_timestamp=True) == {b"session:token": (b"t", start.now_ms)}
    minicluster.advance_clock(timedelta(minutes=2))
    assert users.row(b"ada") == {}


def test_a_pool_gets_over_the_death_of_the_gateway(minicluster: Cluster) -> None:
    users_of(minicluster).put(b"ada", {b"info:city": b"London"})
    host, port = minicluster.thrift
    pool = happybase.ConnectionPool(1, host=host, port=port)
    minicluster.thrift_gateway().restart()
    with pytest.raises((TTransportException, ConnectionError)), pool.connection() as connection:
        connection.tables()
    with pool.connection() as connection:
        assert connection.table("users").row(b"ada") == {b"info:city": b"London"}


def test_a_paused_or_cut_off_gateway_answers_when_it_is_healed(minicluster: Cluster) -> None:
    users, gateway = users_of(minicluster), minicluster.thrift_gateway()
    faults: list[Callable[[], None]] = [
        gateway.pause,
        lambda: minicluster.partition(gateway, CLIENTS),
    ]
    with ThreadPoolExecutor() as background:
        for count, fault in enumerate(faults, 1):
            fault()
            visits = background.submit(users.counter_inc, b"ada", b"info:visits")
            answered_early, _ = wait([visits], timeout=0.1)
            minicluster.heal_all()
            assert (answered_early, visits.result()) == (set(), count)


def test_a_scanner_whose_lease_has_ended_says_so(minicluster: Cluster) -> None:
    users = users_of(minicluster)
    for key in b"ada", b"bob":
        users.put(key, {b"info:n": b""})
    rows = users.scan(batch_size=1)
    next(rows)
    assert minicluster.thrift_gateway().expire_scanners() == 1
    with pytest.raises(TException, match="scanner ID is invalid"):
        next(rows)


@pytest.mark.minicluster(thrift_compact=True, thrift_framed=True)
def test_aiohappybase_with_the_compact_protocol_in_frames(minicluster: Cluster) -> None:
    async def work() -> list[object]:
        host, port = minicluster.thrift
        options = {"protocol": "compact", "transport": "framed"}
        async with aiohappybase.Connection(host, port, **options) as connection:
            users = await connection.create_table("users", {"info": {}})
            await users.append(b"ada", {b"info:city": b"Lon"})
            await users.append(b"ada", {b"info:city": b"don"})
            return [row async for row in users.scan(filter="ValueFilter(=, 'substring:OND')")]

    assert asyncio.run(work()) == [(b"ada", {b"info:city": b"London"})]
    with pytest.raises((TTransportException, ConnectionError)):
        users_of(minicluster)


def test_kazoo_through_a_lost_reply_and_an_expiry(minicluster: Cluster) -> None:
    client = KazooClient(minicluster.zookeeper)
    states: queue.SimpleQueue[str] = queue.SimpleQueue()
    client.start()
    client.add_listener(states.put)
    minicluster.metadata_server().kill()

    minicluster.lose_zookeeper_reply("create", path_prefix="/leader")
    with pytest.raises(ConnectionLoss):
        client.create("/leader", ephemeral=True)
    assert [states.get(), states.get()] == [KazooState.SUSPENDED, KazooState.CONNECTED]
    [session] = (it for it in minicluster.zookeeper_sessions() if it.client)
    assert (session.id, session.ephemerals) == (client.client_id[0], ["/leader"])

    minicluster.expire_zookeeper_session(session.id)
    assert [states.get() for _ in range(3)][1:] == [KazooState.LOST, KazooState.CONNECTED]
    assert client.exists("/leader") is None
    client.stop()
    client.close()


class WithoutPytest(unittest.TestCase):
    def test_a_cluster_is_a_context_manager(self) -> None:
        with Cluster(servers=1) as cluster:
            assert users_of(cluster).row(b"ada") == {}
