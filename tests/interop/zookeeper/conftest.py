from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from zookeeper import servers
from zookeeper.kazoo_client import Connect, kazoo_client


@pytest.fixture
def emulator() -> Iterator[servers.Emulator]:
    with servers.emulator() as server:
        yield server


@pytest.fixture
def connect(emulator: servers.Emulator) -> Iterator[Connect]:
    """Starts kazoo clients, and stops them after the test."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(kazoo_client(emulator.address))
