"""The cluster under test. `HBASE` picks it: unset, `reference`, or a running one's `HOST:PORT`."""

import os
from collections.abc import Iterator

import pytest

from hbase.servers import Minicluster, reference


@pytest.fixture(scope="package")
def real_hbase() -> Iterator[str]:
    """The ZooKeeper address of Apache HBase, which is started when a test first needs it."""
    match os.environ.get("HBASE"):
        case None | "reference":
            with reference() as addresses:
                yield addresses.zookeeper
        case address:
            yield address


@pytest.fixture(scope="package")
def zookeeper(request: pytest.FixtureRequest) -> Iterator[str]:
    """The ZooKeeper address of a cluster that all tests share, so none may harm it."""
    if "HBASE" in os.environ:
        yield request.getfixturevalue("real_hbase")
    else:
        with Minicluster() as cluster:
            yield cluster.zookeeper


@pytest.fixture
def only_minicluster() -> None:
    """For faults and refusals, on which the reference has no say."""
    if "HBASE" in os.environ:
        pytest.skip("needs a minicluster of its own")
