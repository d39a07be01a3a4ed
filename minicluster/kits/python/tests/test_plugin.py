"""The fixtures, the marker and the report, in runs of pytest of their own."""

import pytest

OPTIONS = """
import pytest

pytestmark = pytest.mark.minicluster(servers=2, managers=3)

@pytest.fixture(scope="session")
def minicluster_options():
    return {"servers": 5, "scan_servers": 0}

def shape(cluster):
    names = [node.id.partition("-")[0] for node in cluster.status().nodes]
    return [names.count(kind) for kind in ("tserver", "manager", "sserver")]

@pytest.mark.minicluster(servers=1)
def test_marked(minicluster, minicluster_session):
    assert (shape(minicluster), shape(minicluster_session)) == ([1, 3, 0], [5, 2, 0])
    minicluster.run("create-table", "own")
    minicluster_session.run("create-table", "shared")

def test_next(minicluster, minicluster_session):
    assert shape(minicluster) == [2, 3, 0]
    assert "own" not in minicluster.run("tables")
    assert "shared" in minicluster_session.run("tables")
"""

PROPERTIES = """
import pytest

pytestmark = pytest.mark.minicluster(hbase_property={"no.such.property": 1})

@pytest.mark.minicluster(hbase_property={"hbase.table.sanity.checks": False})
def test_both_are_given(minicluster):
    pass
"""

FAILURES = """
import pytest

@pytest.fixture
def broken(minicluster):
    minicluster.node("tserver-1").kill()
    raise RuntimeError

def test_set_up(broken):
    pass

def test_shared(minicluster_session):
    minicluster_session.node("tserver-2").pause()
    assert False

def test_without_a_cluster():
    assert False
"""


def test_the_closest_option_counts_and_only_one_fixture_is_shared(
    pytester: pytest.Pytester,
) -> None:
    pytester.makepyfile(OPTIONS)
    pytester.runpytest_subprocess("--strict-markers", "-Werror").assert_outcomes(passed=2)


@pytest.mark.parametrize("options", [[], ["-n2"]], ids=["alone", "xdist"])
def test_a_failure_shows_the_last_events(pytester: pytest.Pytester, options: list[str]) -> None:
    pytester.makepyfile(FAILURES)
    result = pytester.runpytest_subprocess(*options)
    result.assert_outcomes(errors=1, failed=2)
    result.stdout.fnmatch_lines(["*- minicluster: last events -*", "*s tserver-1 *Stopped*"])
    result.stdout.fnmatch_lines(["*- minicluster_session: last events -*", "*s tserver-2 *Paused"])
    assert result.stdout.str().count("last events") == 2


def test_the_properties_of_markers_add_up(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(PROPERTIES)
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*MiniclusterError*no.such.property*"])
