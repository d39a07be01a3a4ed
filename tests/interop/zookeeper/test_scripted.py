"""The emulator matches ZooKeeper where random requests cannot go: timers and the root's ACL."""

import time

from zookeeper import requests
from zookeeper.mirror import fresh_mirror
from zookeeper.replies import Change, Code
from zookeeper.requests import Acl, Mode, Op

PERSISTENT_RECURSIVE = 1


def test_a_silent_session_expires_and_takes_its_nodes_along() -> None:
    with fresh_mirror(tick_ms=500) as mirror:
        observer, victim = mirror.connect(10_000), mirror.connect(10_000)
        mirror.call(victim, requests.create("/mine", mode=Mode.EPHEMERAL))
        mirror.call(observer, requests.read(Op.EXISTS, "/mine", watch=True))
        began = time.monotonic()
        assert mirror.resume(victim, 1000) == "resumed"

        # The emulator's side is timed first, so waiting for ZooKeeper cannot hide an early expiry.
        assert victim.connections[1].receive() is None
        assert time.monotonic() - began >= 1.0
        event = mirror.await_event(observer)
        assert (event.change, event.path) == (Change.DELETED, "/mine")
        assert mirror.await_close(victim) == []
        assert mirror.resume(victim, 1000) == "refused"
        assert mirror.call(observer, requests.read(Op.GET_CHILDREN2, "/")).zxid == 4


def test_emptied_containers_and_stale_ttl_nodes_are_removed_and_no_others() -> None:
    def container(path: str) -> requests.Request:
        return requests.create(path, mode=Mode.CONTAINER, op=Op.CREATE_CONTAINER)

    def ttl(path: str, ttl_ms: int) -> requests.Request:
        return requests.create(path, mode=Mode.TTL, op=Op.CREATE_TTL, ttl_ms=ttl_ms)

    with fresh_mirror(sweep_ms=1000) as mirror:
        session = mirror.connect(0)
        nodes = [container("/unused"), container("/box"), ttl("/young", 600_000), ttl("/parent", 1)]
        children = [requests.create("/box/item"), requests.create("/parent/child")]
        mirror.call(session, requests.multi(Op.MULTI, nodes + children))
        mirror.call(session, requests.on_path(Op.ADD_WATCH, "/", PERSISTENT_RECURSIVE))

        for cause, doomed in (
            (requests.on_path(Op.DELETE, "/box/item", -1), "/box"),
            (ttl("/stale", 1), "/stale"),
        ):
            assert mirror.call(session, cause).code == Code.OK
            event = mirror.await_event(session)
            assert (event.change, event.path) == (Change.DELETED, doomed)
        mirror.call(session, requests.read(Op.EXISTS, "/"))
        left = mirror.call(session, requests.read(Op.GET_CHILDREN, "/")).result
        assert left == ["parent", "unused", "young", "zookeeper"]


def test_the_acl_of_the_root_is_enforced() -> None:
    with fresh_mirror() as mirror:
        session = mirror.connect(0)
        read_only = requests.set_acl("/", [Acl(1, "world", "anyone")])
        assert mirror.call(session, read_only).code == Code.OK
        assert mirror.call(session, requests.on_path(Op.GET_ACL, "/")).code == Code.OK
        assert mirror.call(session, requests.create("/node")).code == Code.NO_AUTH
        assert mirror.call(session, read_only).code == Code.NO_AUTH
