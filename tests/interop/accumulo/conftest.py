"""The cluster under test. With `ACCUMULO=reference` that is Accumulo's own."""

import os
from collections.abc import Iterator

import pytest

from accumulo.servers import Cluster, minicluster, reference


@pytest.fixture(scope="package")
def real_accumulo() -> Iterator[Cluster]:
    """Accumulo's own cluster, which is started when a test first needs it."""
    with reference() as cluster:
        yield cluster


@pytest.fixture(scope="package")
def cluster(request: pytest.FixtureRequest) -> Iterator[Cluster]:
    """A cluster that all tests share, so none may harm it."""
    if "ACCUMULO" in os.environ:
        yield request.getfixturevalue("real_accumulo")
    else:
        with minicluster("--servers=2", "--scan-servers=0") as cluster:
            yield cluster
