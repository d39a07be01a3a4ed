"""kazoo's calls and recipes work against the emulator."""

import threading

import pytest
from kazoo import exceptions
from kazoo.recipe.cache import TreeCache
from kazoo.security import CREATOR_ALL_ACL, READ_ACL_UNSAFE, make_acl, make_digest_acl

from processes import PATIENCE, wait_until
from zookeeper.kazoo_client import Connect, Inbox
from zookeeper.servers import Emulator


def test_nodes_are_created_changed_listed_and_deleted(connect: Connect) -> None:
    client = connect()
    client.create("/app/null", None, makepath=True)
    path, stat = client.create("/app/n-", b"", sequence=True, ephemeral=True, include_data=True)
    assert (path, stat.ephemeralOwner) == ("/app/n-0000000001", client.client_id[0])
    assert (client.get("/app/null")[0], client.get(path)[0]) == (None, b"")
    assert client.set(path, b"new", version=0).version == 1
    with pytest.raises(exceptions.BadVersionError):
        client.set(path, b"stale", version=0)
    with pytest.raises(exceptions.NotEmptyError):
        client.delete("/app")
    assert sorted(client.get_children("/app")) == ["n-0000000001", "null"]
    assert client.sync("/app") == "/app"
    client.delete("/app", recursive=True)
    assert client.get_children("/") == ["zookeeper"]


def test_the_server_names_its_version(connect: Connect) -> None:
    client = connect()
    assert client.command(b"ruok") == "imok"
    assert client.server_version()[:2] == (3, 8)


def test_a_transaction_applies_all_or_nothing(connect: Connect) -> None:
    client = connect()
    with client.transaction() as transaction:
        transaction.create("/a")
        transaction.set_data("/a", b"1")
        transaction.check("/a", 1)
    transaction = client.transaction()
    transaction.set_data("/a", b"2")
    transaction.delete("/missing")
    transaction.create("/b")
    assert [type(result) for result in transaction.commit()] == [
        exceptions.RolledBackError,
        exceptions.NoNodeError,
        exceptions.RuntimeInconsistency,
    ]
    assert (client.get("/a")[0], client.exists("/b")) == (b"1", None)


def test_acls_keep_other_clients_out(connect: Connect) -> None:
    ann, stranger = connect(), connect()
    ann.add_auth("digest", "ann:secret")
    ann.create("/private", b"hers", acl=CREATOR_ALL_ACL)
    assert ann.get_acls("/private")[0] == [make_digest_acl("ann", "secret", all=True)]
    with pytest.raises(exceptions.NoAuthError):
        stranger.get("/private")
    with pytest.raises(exceptions.InvalidACLError):
        stranger.create("/nobody", acl=CREATOR_ALL_ACL)

    ann.set_acls("/private", CREATOR_ALL_ACL + READ_ACL_UNSAFE)
    assert stranger.get("/private")[0] == b"hers"
    with pytest.raises(exceptions.NoAuthError):
        stranger.set("/private", b"mine")
    ann.set_acls("/private", [make_acl("ip", "127.0.0.0/8", write=True)])
    assert stranger.set("/private", b"mine").version == 1


def test_data_and_children_watches_follow_changes(connect: Connect) -> None:
    watcher, writer = connect(), connect()
    data, children = Inbox(), Inbox()
    writer.create("/node", b"0")
    watcher.DataWatch("/node", data)
    watcher.ChildrenWatch("/node", children)
    assert (data.take(), children.take()) == (b"0", [])
    writer.set("/node", b"1")
    writer.create("/node/child")
    assert (data.take(), children.take()) == (b"1", ["child"])


def test_a_lock_passes_on_when_its_holder_expires(emulator: Emulator, connect: Connect) -> None:
    holder = connect()
    first, second = holder.Lock("/lock", "first"), connect().Lock("/lock", "second")
    assert first.acquire(timeout=PATIENCE)
    assert not second.acquire(blocking=False)
    acquired = Inbox()
    threading.Thread(target=lambda: acquired(second.acquire(timeout=PATIENCE))).start()
    wait_until("both contend", lambda: first.contenders() == ["first", "second"])
    emulator.hook(f"expire {holder.client_id[0]}")
    assert acquired.take() is True
    assert second.contenders() == ["second"]


def test_a_semaphore_gives_out_no_more_than_its_leases(connect: Connect) -> None:
    first, second, third = (connect().Semaphore("/pool", max_leases=2) for _ in range(3))
    assert [each.acquire(blocking=False) for each in (first, second, third)] == [True, True, False]
    first.release()
    assert third.acquire(timeout=PATIENCE)


def test_a_counter_loses_no_concurrent_increment(connect: Connect) -> None:
    def count() -> None:
        counter = connect().Counter("/counter")
        for _ in range(20):
            counter += 1

    client = connect()
    threads = [threading.Thread(target=count) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert client.Counter("/counter").value == 60


def test_a_locking_queue_serves_by_priority(connect: Connect) -> None:
    producer, consumer = connect().LockingQueue("/queue"), connect().LockingQueue("/queue")
    producer.put_all([b"first", b"second"])
    producer.put(b"urgent", priority=1)
    for expected in (b"urgent", b"first", b"second"):
        assert consumer.get(PATIENCE) == expected
        assert consumer.consume()
    assert len(producer) == 0


def test_a_party_loses_a_member_that_closes(connect: Connect) -> None:
    leaver = connect()
    leaver.Party("/party", "leaver").join()
    party = connect().Party("/party", "stayer")
    party.join()
    assert sorted(party) == ["leaver", "stayer"]
    leaver.stop()
    wait_until("the leaver is gone", lambda: list(party) == ["stayer"])


def test_a_tree_cache_follows_the_tree(connect: Connect) -> None:
    writer = connect()
    writer.create("/tree/old", makepath=True)
    cache = TreeCache(connect(), "/tree")
    cache.start()
    wait_until("the cache loads", lambda: cache.get_children("/tree") == {"old"})
    writer.create("/tree/new/leaf", b"leaf", makepath=True)
    writer.delete("/tree/old")
    assert wait_until("the leaf arrives", lambda: cache.get_data("/tree/new/leaf")).data == b"leaf"
    wait_until("the old node goes", lambda: cache.get_children("/tree") == {"new"})
    cache.close()
