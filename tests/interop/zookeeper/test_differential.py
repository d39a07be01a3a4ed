"""The emulator and a real ZooKeeper give the same answers to the same random requests."""

import os

import pytest

from zookeeper import requests
from zookeeper.mirror import Difference, fresh_mirror
from zookeeper.replies import Change, Code
from zookeeper.requests import Op
from zookeeper.workload import Workload

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0 1 2").split()]
STEPS = 5000


@pytest.mark.parametrize("seed", SEEDS)
def test_random_requests_get_the_same_replies_and_events(seed: int) -> None:
    with fresh_mirror() as mirror:
        Workload(mirror, seed).run(STEPS)
    seen = mirror.coverage
    print(
        f"seed {seed}: {seen.requests.total() - seen.requests[Op.PING]} requests besides pings,",
        f"{seen.events.total()} events, {seen.handshakes.total()} handshakes",
    )
    assert [op for op in Op if not seen.requests[op] or not seen.successes[op]] == []
    assert set(seen.requests) > set(Op), "no unknown opcode was sent"
    assert set(seen.codes) == set(Code)
    assert set(seen.events) == set(Change)
    assert set(seen.handshakes) == {"new", "resumed", "refused", "ignored"}


def test_the_mirror_notices_an_extra_event_and_different_data() -> None:
    with fresh_mirror() as mirror:
        session = mirror.connect(0)
        mirror.call(session, requests.create("/node"))

        def send_apart(*sides: requests.Request) -> None:
            for connection, request in zip(session.connections, sides, strict=True):
                connection.socket.sendall(request.frame(1))
                assert connection.receive()

        send_apart(*(requests.read(Op.EXISTS, "/node", watch=w) for w in (False, True)))
        with pytest.raises(Difference, match=r"emulator: +\[Event"):
            mirror.call(session, requests.set_data("/node", b"same"))

        send_apart(requests.set_data("/node", None), requests.set_data("/node", b""))
        mirror.call(session, requests.read(Op.EXISTS, "/node"))
        with pytest.raises(Difference, match=r"result=\(None"):
            mirror.call(session, requests.read(Op.GET_DATA, "/node"))
