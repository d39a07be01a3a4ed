"""The fixtures `minicluster` and `minicluster_session`. pytest loads this module by itself."""

from collections.abc import Generator, Iterator, Mapping
from typing import Any

import pytest

from . import Cluster, MiniclusterError, Option

CLUSTER = pytest.StashKey[Cluster]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "minicluster(**options): flags of `minicluster up` for the fixture, such as servers=5",
    )


@pytest.fixture(scope="session")
def minicluster_options() -> dict[str, Option]:
    """The options of every cluster. Override this fixture to give some."""
    return {}


@pytest.fixture
def minicluster(
    request: pytest.FixtureRequest, minicluster_options: dict[str, Option]
) -> Iterator[Cluster]:
    """A cluster for this test alone. The marker `minicluster` gives it options."""
    options = dict(minicluster_options)
    # The marker that is closest to the test comes first, and counts most.
    for marker in reversed(list(request.node.iter_markers("minicluster"))):
        if marker.args:
            raise TypeError("the marker minicluster takes only keywords, such as servers=5")
        for name, value in marker.kwargs.items():
            earlier = options.get(name)
            options[name] = (
                {**earlier, **value} if value and isinstance(earlier, Mapping) else value
            )
    yield from _start(request.node.stash, options)


@pytest.fixture(scope="session")
def minicluster_session(
    request: pytest.FixtureRequest, minicluster_options: dict[str, Option]
) -> Iterator[Cluster]:
    """A cluster that all tests share, with their tables and faults. Each xdist worker has one."""
    yield from _start(request.session.stash, minicluster_options)


def _start(stash: pytest.Stash, options: dict[str, Option]) -> Iterator[Cluster]:
    with Cluster(**options) as cluster:
        stash[CLUSTER] = cluster
        yield cluster
        del stash[CLUSTER]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Adds what its clusters have done lately to the report of a test that has failed."""
    report: pytest.TestReport = (yield).get_result()
    for fixture, owner in ("minicluster", item), ("minicluster_session", item.session):
        if (
            report.failed
            and CLUSTER in owner.stash
            and fixture in getattr(item, "fixturenames", ())
        ):
            report.sections.append((f"{fixture}: last events", _account(owner.stash[CLUSTER])))


def _account(cluster: Cluster) -> str:
    try:
        events = [str(event) for event in cluster.last_events()]
    except MiniclusterError as error:
        events = [str(error)]
    return "\n".join([*events, cluster.warnings()]).rstrip()
