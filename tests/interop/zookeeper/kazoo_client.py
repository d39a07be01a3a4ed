"""A kazoo client that reconnects at once, and a record of what it reports."""

import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kazoo.client import KazooClient

from processes import PATIENCE

Connect = Callable[[], KazooClient]


@contextmanager
def kazoo_client(address: str) -> Iterator[KazooClient]:
    retry = {"max_tries": -1, "delay": 0.02, "backoff": 1}
    client = KazooClient(address, timeout=PATIENCE, connection_retry=retry)
    client.start(PATIENCE)
    try:
        yield client
    finally:
        client.stop()
        client.close()


class Inbox:
    """A watcher or listener whose calls a test takes in order."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def __call__(self, value: object, *_: object) -> None:
        self._calls.put(value)

    def take(self) -> Any:
        return self._calls.get(timeout=PATIENCE)

    def take_event(self) -> tuple[str, str]:
        event = self.take()
        return event.type, event.path


def states(client: KazooClient) -> Inbox:
    inbox = Inbox()
    client.add_listener(inbox)
    return inbox
